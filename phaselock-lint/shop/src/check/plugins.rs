//! Whether a plugin's methods can intercept their target's, and take what they are given.

use roxmltree::Node;

use super::{PLUGIN, Report, SIGNATURE};
use crate::{
    classes::{self, Lineage, lineage},
    facts::Kind,
    names,
    php::{class::Member, types},
    xml::Element,
};

/// A listener's kind, and the method that it listens to.
fn listens(method: &Member) -> Option<(&'static str, &str)> {
    let split = |kind| Some((kind, method.name.strip_prefix(kind)?));
    let found = ["before", "around", "after"].into_iter().find_map(split);
    found.filter(|(_, target)| method.is_public() && !target.is_empty())
}

pub fn check<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, at, target) = (report.shop, node.offset(), node.up().get("name"));
    let (family, plugin) = (lineage(shop, target), classes::behind(shop, node.get("type")));
    let mut refuse = |why: String| {
        report.error(
            PLUGIN,
            at,
            format!("A plugin cannot intercept {target}{why}"),
            "it never runs",
        );
    };
    let Some(class) = family.classes.first().filter(|class| !class.marks.has("virtual")) else {
        if node.up().tag() == "type"
            && family.classes.is_empty()
            && shop.has(Kind::VirtualType, target)
        {
            refuse(": it is a virtual type".into());
        }
        return;
    };
    if class.marks.has("final") {
        refuse(": the class is final".into());
    } else if family.includes(r"Magento\Framework\ObjectManager\NoninterceptableInterface") {
        refuse(": the class is marked as not interceptable".into());
    }
    let listeners = lineage(shop, plugin);
    for listener in listeners.classes.iter().take(1).flat_map(|class| &class.methods) {
        let Some((kind, wanted)) = listens(listener) else { continue };
        let Some((_, method)) = family.method(wanted).filter(|(_, m)| !m.marks.has("virtual"))
        else {
            missing(report, at, (plugin, listener), (target, wanted));
            continue;
        };
        let obstacle = method.marks.first_of(&["final", "static", "protected", "private"]);
        if let Some(why) = obstacle.or((method.name == "__construct").then_some("the constructor"))
        {
            let message =
                format!("A plugin cannot intercept {target}::{}: the method is {why}", method.name);
            report.error(PLUGIN, at, message, "it never runs");
        } else if let Some(why) = misfit(report, kind, listener, target, method)
            // The listener may be meant for another of the plugin's targets.
            && shop.get(Kind::PluginTarget, plugin).iter().all(|other| other.value == target)
        {
            let message = format!("{plugin}::{} {why}", listener.name);
            report.error(SIGNATURE, at, message, "calling the intercepted method throws");
        }
    }
}

fn missing(report: &mut Report, at: usize, plugin: (&str, &Member), target: (&str, &str)) {
    let (shop, (target, wanted)) = (report.shop, target);
    let has = |family: &Lineage| {
        !family.is_whole() || family.method(wanted).is_some_and(|(_, m)| !m.marks.has("virtual"))
    };
    // One plugin class may serve several targets.
    let others = shop.get(Kind::PluginTarget, plugin.0).into_iter().map(|fact| fact.value);
    if !others.chain([target]).any(|target| classes::any_heir(shop, target, has)) {
        let family = lineage(shop, target);
        let nearest =
            names::nearest(wanted, family.methods().filter(|m| m.is_public()).map(|m| &m.name));
        let message = format!("{target} declares no method for {}::{}", plugin.0, plugin.1.name);
        report.warn(PLUGIN, at, message, "the plugin never runs").suggest(nearest);
    }
}

fn misfit(
    report: &Report,
    kind: &str,
    listener: &Member,
    target: &str,
    method: &Member,
) -> Option<String> {
    let (shop, leading) = (report.shop, if kind == "before" { 1 } else { 2 });
    let is_open = method.parameters.last().is_some_and(|last| last.marks.has("variadic"));
    if !is_open && listener.required() > leading + method.parameters.len() {
        return Some(format!("needs more arguments than {target}::{} has", method.name));
    }
    let second = listener.parameters.get(1).filter(|_| kind == "around").map(|p| &*p.declared);
    if second.is_some_and(|kind| !matches!(kind, "" | "callable" | "Closure" | "mixed")) {
        return Some("does not take the callable as its second parameter".into());
    }
    let returned = Some(&*method.declared).filter(|kind| *kind != "static").unwrap_or_default();
    let given = [target, if kind == "after" { returned } else { "" }];
    let given =
        given[..leading].iter().copied().chain(method.parameters.iter().map(|p| &*p.declared));
    let mut pairs = given.zip(&listener.parameters).take_while(|(_, p)| !p.marks.has("variadic"));
    let (given, taken) =
        pairs.find(|(given, taken)| super::arguments::clashes(shop, given, &taken.declared))?;
    let wanted = types::only(&taken.declared).unwrap_or_default();
    Some(format!("takes ${} as {wanted}, but is given {given}", taken.name))
}
