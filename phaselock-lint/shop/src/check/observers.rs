//! Data that code reads by a name: an observer's from its event, and a template's from its layout.

use super::{EVENT, Report, VIEW};
use crate::{
    classes::lineage,
    events,
    facts::Kind,
    names,
    php::{
        source::{Declaration, Source},
        tokens::{Sort, Tokens},
    },
};

/// The key that `getData('key')` or `getKey()` reads, where `at` is the method.
fn key_read(tokens: &Tokens, at: usize) -> Option<String> {
    match tokens.name(at).filter(|_| tokens.is(at + 1, "("))? {
        "getData" | "getDataByKey" => tokens.text(tokens.list(at + 1).first()?).map(Into::into),
        name => name.strip_prefix("get").map(names::snake),
    }
}

pub fn check(report: &mut Report, source: &Source, found: &Declaration) {
    let (shop, tokens, class) = (report.shop, &source.tokens, &found.class);
    let Some((method, function)) =
        class.methods.iter().zip(&found.functions).find(|(m, _)| m.name == "execute")
    else {
        return;
    };
    let mut observed: Vec<_> =
        shop.get(Kind::Observed, &class.name).iter().map(|fact| fact.value).collect();
    observed.sort_unstable();
    observed.dedup();
    let dispatches: Vec<_> = observed.iter().map(|event| events::dispatches(shop, event)).collect();
    let keys: Vec<_> = dispatches.iter().flatten().flat_map(|dispatch| &dispatch.keys).collect();
    let Some(observer) = method.parameters.first().map(|first| format!("${}", first.name)) else {
        return;
    };
    let is_known = !dispatches.is_empty() && !dispatches.iter().any(Vec::is_empty);
    if !is_known || keys.iter().any(|key| *key == "*") || shop.has(Kind::Heir, &class.name) {
        return;
    }
    let mut holders = vec![&*observer];
    for at in function.body.clone() {
        if !holders.contains(&tokens.code(at)) || !tokens.is(at + 1, "->") {
            continue;
        }
        let is_event = tokens.is(at + 2, "getEvent");
        if is_event && tokens.before(at) == "=" && tokens.is(at + 5, ";") {
            holders.push(tokens.code(at - 2));
        }
        let Some(key) = key_read(tokens, if is_event { at + 6 } else { at + 2 }) else { continue };
        let is_read = !is_event || tokens.is(at + 5, "->");
        // Data that the observer first asks about is optional.
        let asks =
            |at| tokens.code(at).strip_prefix("has").is_some_and(|name| names::snake(name) == key);
        if is_read
            && !function.body.clone().any(asks)
            && !matches!(&*key, "name" | "event" | "event_name")
            && !keys.contains(&&key)
        {
            let message = format!("The event {} carries no {key}", observed.join(" or "));
            let nearest = names::nearest(&key, &keys)
                .into_iter()
                .chain(keys.last().map(|key| key.to_string()));
            report
                .warn(EVENT, tokens.at(at).offset, message, "this reads null")
                .suggest(nearest.collect());
        }
    }
}

/// Reports `$model = $block->getModel()` if the template then calls on it, and no block that shows
/// the template is given such an argument.
pub fn template_arguments(report: &mut Report, tokens: &Tokens) {
    let shop = report.shop;
    let Some((module, _, rest)) = report.file.view() else { return };
    let shown =
        shop.get(Kind::Shown, &format!("{module}::{}", rest.trim_start_matches("templates/")));
    let arguments: Vec<_> =
        shown.iter().flat_map(|b| shop.get(Kind::BlockArgument, b.field(0))).collect();
    for at in
        (2..tokens.all.len()).filter(|at| tokens.code(*at) == "$block" && tokens.before(*at) == "=")
    {
        let (Some(key), variable) = (key_read(tokens, at + 2), tokens.at(at - 2)) else { continue };
        let is_called = (at..tokens.all.len())
            .any(|at| tokens.code(at) == variable.text && tokens.is(at + 1, "->"));
        let is_plain = |class: &str| {
            let family = lineage(shop, class);
            class == r"Magento\Framework\View\Element\Template"
                && family.is_whole()
                && (tokens.is(at + 2, "getData") || family.method(tokens.code(at + 2)).is_none())
        };
        let is_given = arguments.iter().any(|argument| argument.field(0) == key);
        let is_bare = |block: &crate::facts::Fact| {
            let declared = shop.get(Kind::Element, block.field(0));
            !declared.is_empty()
                && declared.iter().all(|e| e.field(2).is_empty() || is_plain(e.field(2)))
                && is_plain(r"Magento\Framework\View\Element\Template")
        };
        let is_model =
            key.contains("model") || arguments.iter().any(|given| given.field(0).contains("model"));
        if variable.sort == Sort::Variable
            && is_called
            && is_model
            && !is_given
            && !shown.is_empty()
            && shown.iter().all(is_bare)
        {
            let message = format!("No layout gives this template's block an argument {key}");
            let nearest = names::nearest(&key, arguments.iter().map(|argument| argument.field(0)));
            report
                .warn(VIEW, variable.offset, message, "it is null, and a call on it throws")
                .suggest(nearest);
        }
    }
}
