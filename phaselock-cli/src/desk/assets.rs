//! The page's files, which are part of the binary.

use crate::view::page::REVIEW_STYLE;

const STYLE: [&str; 3] = [
    include_str!("assets/style/frame.css"),
    include_str!("assets/style/controls.css"),
    include_str!("assets/style/item.css"),
];

fn script(name: &str) -> Option<&'static str> {
    Some(match name {
        "api.js" => include_str!("assets/script/api.js"),
        "comments.js" => include_str!("assets/script/comments.js"),
        "cursor.js" => include_str!("assets/script/cursor.js"),
        "decide.js" => include_str!("assets/script/decide.js"),
        "dom.js" => include_str!("assets/script/dom.js"),
        "files.js" => include_str!("assets/script/files.js"),
        "inbox.js" => include_str!("assets/script/inbox.js"),
        "item.js" => include_str!("assets/script/item.js"),
        "keys.js" => include_str!("assets/script/keys.js"),
        "main.js" => include_str!("assets/script/main.js"),
        "notices.js" => include_str!("assets/script/notices.js"),
        "passage.js" => include_str!("assets/script/passage.js"),
        "preferences.js" => include_str!("assets/script/preferences.js"),
        "state.js" => include_str!("assets/script/state.js"),
        _ => return None,
    })
}

/// The type and the content of the file at this path of the address.
pub fn at(path: &str) -> Option<(&'static str, String)> {
    Some(match path {
        "/" => ("text/html; charset=utf-8", include_str!("assets/index.html").into()),
        "/icon.svg" => ("image/svg+xml", include_str!("assets/icon.svg").into()),
        "/style.css" => ("text/css; charset=utf-8", REVIEW_STYLE.concat() + &STYLE.concat()),
        _ => ("text/javascript; charset=utf-8", script(path.strip_prefix("/script/")?)?.into()),
    })
}
