//! Dependency injection: preferences, arguments, and whether a class can be constructed.

use roxmltree::Node;

use super::{Report, WIRING, arguments::Call, plugins, roles};
use crate::{
    classes::{self, Lineage, behind, lineage},
    facts::Kind,
    names,
    php::{
        class::{Class, Member},
        tokens::Tokens,
        types,
    },
    shop::Shop,
    xml::Element,
};

pub fn element<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, at) = (report.shop, node.offset());
    match node.tag() {
        "preference" => {
            let (wanted, given) = (node.get("for"), behind(shop, node.get("type")));
            let is_interface =
                classes::class(shop, wanted).is_some_and(|c| c.kind() == "interface");
            let is_unfit = classes::class(shop, wanted).is_some_and(|c| !c.marks.has("virtual"))
                && classes::instances(shop, given).iter().all(|c| classes::is_not(shop, c, wanted));
            // A stand-in that shares a base with the original serves code that asks for that base.
            let shares_base = classes::class(shop, wanted)
                .is_some_and(|class| class.bases().any(|base| lineage(shop, given).includes(base)));
            if is_unfit && !shares_base {
                let verb = if is_interface { "implement" } else { "extend" };
                let message = format!("{given} does not {verb} {wanted}");
                report.warn(WIRING, at, message, "injecting it is a type error");
            }
        }
        "plugin" => plugins::check(report, node),
        "argument" => argument(report, node),
        "item" if node.up().get("name") == "commands" && node.kind() == "object" => {
            let is_console = node.up().up().up().get("name").contains(r"Console\CommandList");
            let family = lineage(shop, behind(shop, node.content()));
            if is_console
                && family.is_whole()
                && !family.classes.iter().any(|c| c.name.starts_with("Symfony"))
            {
                let message = format!("{} is not a console command", node.content());
                report.error(WIRING, at, message, "bin/magento throws");
            }
        }
        "item" if node.up().get("name") == "sectionSourceMap" => {
            roles::method(report, at, node.content(), "getSectionData");
        }
        _ => {}
    }
}

fn constructor(family: &Lineage) -> &[Member] {
    family.method("__construct").map_or(&[], |(_, method)| &method.parameters)
}

fn argument<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, at, name) = (report.shop, node.offset(), node.get("name"));
    let class = behind(shop, node.up().up().get("name"));
    let family = lineage(shop, class);
    // Arguments are inherited, so one may be meant for a class further down.
    let takes = |family: &Lineage| {
        !family.is_whole()
            || family.classes[0].marks.has("virtual")
            || constructor(family).iter().any(|parameter| parameter.name == name)
    };
    let is_taken = |class: &&str| classes::any_heir(shop, class, takes);
    if !classes::instances(shop, class).iter().any(is_taken) {
        let nearest = names::nearest(name, constructor(&family).iter().map(|found| &found.name));
        let message = format!("The constructor of {class} has no parameter ${name}");
        let is_settled = report.is_installed(Kind::Class, class);
        report
            .warn(WIRING, at, message, "Magento ignores the argument")
            .suggest(nearest)
            .settled_if(is_settled);
    }
    let Some(parameter) = constructor(&family).iter().find(|found| found.name == name) else {
        return;
    };
    let is_unfit = match (types::class_of(&parameter.declared), node.kind()) {
        (Some(wanted), "object") => classes::instances(shop, node.content()).iter().all(|given| {
            // A proxy is of the type that it stands for. What else is generated is not known well.
            let given = given.strip_suffix(r"\Proxy").unwrap_or(given);
            classes::instances(shop, given).iter().all(|given| {
                classes::is_not(shop, given, wanted)
                    && !lineage(shop, given).classes[0].marks.has("virtual")
            })
        }),
        (Some(_), kind) => matches!(kind, "string" | "number" | "boolean"),
        (None, "object") => matches!(&*parameter.declared, "array" | "string" | "int" | "bool"),
        (None, "array") => matches!(&*parameter.declared, "string" | "int" | "bool"),
        (None, kind) => parameter.declared == "array" && matches!(kind, "string" | "number"),
    };
    if is_unfit {
        let message = format!("${name} of {class} takes {}, which this is not", parameter.declared);
        report.error(WIRING, at, message, "creating the class throws");
    }
}

fn is_configured(shop: &Shop, family: &Lineage, parameter: &str) -> bool {
    let mut types: Vec<_> = family.classes.iter().map(|class| &*class.name).collect();
    types.extend(shop.get(Kind::Variant, types[0]).iter().map(|variant| variant.value));
    types
        .iter()
        .flat_map(|name| shop.get(Kind::Argument, name))
        .any(|fact| fact.field(0) == parameter)
}

/// Reports an injected object that is too general for the parent's constructor, such as the wrong
/// `Context`. Unless di.xml says otherwise, Magento injects exactly the class that is asked for.
pub fn passed_up(report: &mut Report, tokens: &Tokens, class: &Class, call: &Call) {
    let (shop, family) = (report.shop, lineage(report.shop, &class.name));
    let own = class.method("__construct").filter(|_| call.method.name == "__construct");
    let Some(own) = own.filter(|_| class.is_concrete()) else { return };
    for (part, wanted) in tokens.list(call.open).iter().zip(&call.method.parameters) {
        let name = tokens.code(part.start).strip_prefix('$').filter(|_| part.len() == 1);
        let Some(parameter) = name.and_then(|name| own.parameter(name)) else { continue };
        let pair = types::class_of(&parameter.declared).zip(types::class_of(&wanted.declared));
        if let Some((given, wanted)) = pair
            && lineage(shop, wanted).includes(given)
            && classes::instances(shop, given).iter().all(|c| classes::is_not(shop, c, wanted))
            && !is_configured(shop, &family, &parameter.name)
        {
            let message = format!("{} needs {wanted}, but {given} is injected", call.label);
            report.warn(WIRING, tokens.at(part.start).offset, message, "creating the class throws");
        }
    }
}

/// Reports parameters that the object manager cannot fill.
pub fn injectable(report: &mut Report, at: usize, class: &Class) {
    let (shop, family) = (report.shop, lineage(report.shop, &class.name));
    let preferences = || shop.all(Kind::Preference);
    let is_wired = shop.has(Kind::Wired, &class.name)
        || report.file.inner().starts_with("Controller/") && family.method("execute").is_some();
    if !class.is_concrete() || family.classes.is_empty() || shop.has(Kind::Preference, &class.name)
    {
        return;
    }
    for parameter in constructor(&family).iter().filter(|found| !found.marks.has("optional")) {
        let (name, wanted) = (&parameter.name, types::class_of(&parameter.declared));
        let found = wanted.and_then(|wanted| classes::class(shop, wanted));
        let is_service =
            || preferences().iter().any(|f| f.field(0) == class.name && !f.key.contains(r"\Data\"));
        let message = match (wanted, &found) {
            (Some(r"Magento\Framework\ObjectManagerInterface"), _) => continue,
            (Some(wanted), Some(found)) if !found.is_concrete() && !found.marks.has("virtual") => {
                let is_own = classes::module_of(wanted) == report.file.module;
                let is_known = is_own || shop.has_core();
                let is_contract = wanted.contains(r"\Api\") && !wanted.contains(r"\Data\");
                if !is_known
                    || shop.has(Kind::Preference, wanted)
                    || !(is_wired || is_contract || is_own && is_service())
                {
                    continue;
                }
                format!("No di.xml has a preference for the {} {wanted}", found.kind())
            }
            // A layout gives every block its `$data`.
            (None, _) if is_wired && name != "data" => {
                format!("No di.xml gives {} its ${name}", class.name)
            }
            _ => continue,
        };
        if !is_configured(shop, &family, name) {
            let is_error = is_wired && found.is_some();
            report.warn(WIRING, at, message, "Magento cannot create this class").error_if(is_error);
        }
    }
}
