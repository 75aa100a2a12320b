//! Turns a PHP file or template into plain code on the same lines, so that one pattern serves both.

/// Blanks the HTML and the tags. `<?=` becomes `echo`, and `?>` ends a statement.
pub(super) fn only_code(source: &str) -> String {
    // A rule's example may be bare code.
    if !source.contains("<?") && !source.trim_start().starts_with('<') {
        return source.to_owned();
    }
    let (mut out, mut rest) = (String::with_capacity(source.len()), source);
    loop {
        let tag = |at: usize| {
            ["<?php", "<?="].into_iter().find(|tag| {
                rest[at..].get(..tag.len()).is_some_and(|t| t.eq_ignore_ascii_case(tag))
            })
        };
        let Some((at, tag)) = rest.match_indices("<?").find_map(|(at, _)| Some((at, tag(at)?)))
        else {
            return out;
        };
        out.extend(rest[..at].chars().map(|c| if c == '\n' { c } else { ' ' }));
        if tag == "<?=" && out.ends_with("  ") {
            out.truncate(out.len() - 2);
        }
        out += if tag == "<?=" { "echo " } else { "     " };
        let (code, after) = rest[at + tag.len()..].split_at(code_length(&rest[at + tag.len()..]));
        out += code;
        let Some(after) = after.strip_prefix("?>") else { return out };
        let is_ended = code.trim_end().ends_with([';', ':', '{', '}']) || code.trim().is_empty();
        out += if is_ended { "  " } else { "; " };
        rest = after;
    }
}

/// The length of the code before the closing `?>`. One inside a string or a block comment does
/// not close the code.
fn code_length(code: &str) -> usize {
    let (bytes, mut at) = (code.as_bytes(), 0);
    let past = |from: usize, end: &str| {
        code[from..].find(end).map_or(code.len(), |n| from + n + end.len())
    };
    while at < bytes.len() {
        at = match &bytes[at..] {
            [b'?', b'>', ..] => return at,
            [b'/', b'*', ..] => past(at + 2, "*/"),
            [b'#', b'[', ..] => at + 2,
            [b'/', b'/', ..] | [b'#', ..] => {
                let line = &code[at..past(at, "\n")];
                at + line.find("?>").unwrap_or(line.len())
            }
            [b'<', b'<', b'<', ..] => {
                let body = past(at, "\n");
                let label = code[at + 3..body].trim().trim_matches(['"', '\'']);
                let lines = code[body..]
                    .split_inclusive('\n')
                    .take_while(|line| !line.trim_start().starts_with(label));
                body + lines.map(str::len).sum::<usize>()
            }
            [quote @ (b'"' | b'\''), ..] => {
                let mut end = at + 1;
                while bytes.get(end).is_some_and(|byte| byte != quote) {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end + 1
            }
            _ => at + 1,
        };
    }
    code.len()
}
