//! Whether PHP can load a class: its place, what it inherits from, and the methods that it owes.

use super::{PHP_NAME, Report, SIGNATURE, VIEW, di, lookups, observers};
use crate::{
    classes::{self, lineage},
    facts::Kind,
    names,
    php::{
        class::{Class, Member},
        source::{Declaration, Source},
        types,
    },
};

pub fn check(report: &mut Report, source: &Source) {
    let tokens = &source.tokens;
    for found in &source.classes {
        let (class, at) = (&found.class, tokens.at(found.at).offset);
        let constructor =
            class.methods.iter().zip(&found.functions).find(|(m, _)| m.name == "__construct");
        for &mention in &found.mentions {
            let name = source.resolve(tokens.code(mention));
            let is_injected =
                constructor.is_some_and(|(_, f)| (f.at..f.body.start).contains(&mention));
            let is_needed = is_injected || class.bases().any(|base| *base == name);
            if !report.text.contains("_exists(") {
                lookups::class(report, PHP_NAME, tokens.at(mention).offset, &name, is_needed);
            }
        }
        if source.classes.len() == 1 {
            place(report, at, class);
        }
        if report.shop.get(Kind::Class, &class.name).len() == 1 {
            bases(report, at, class);
            methods(report, source, found);
            controller(report, at, class);
            di::injectable(report, constructor.map_or(at, |(_, f)| tokens.at(f.at).offset), class);
            observers::check(report, source, found);
        }
    }
}

fn place(report: &mut Report, at: usize, class: &Class) {
    let (file, shop) = (report.file, report.shop);
    let path = file.inner().trim_end_matches(".php").replace('/', r"\");
    let expected = format!(r"{}\{path}", file.module.replace('_', r"\"));
    // Outside app/code, composer.json may map any namespace to any folder.
    let is_mapped = || {
        let claims = shop.all(Kind::Claim);
        let own = class.name.strip_suffix(&format!(r"\{}", path.trim_start_matches(r"src\")));
        claims.iter().any(|claim| Some(claim.key) == own)
    };
    let is_loaded = names::is_class(&expected) && path.starts_with(char::is_uppercase);
    if is_loaded && class.name != expected && (file.folder.starts_with("app/code/") || !is_mapped())
    {
        let message = format!("The class {} is not named after its path", class.name);
        let problem = report.warn(PHP_NAME, at, message, "the autoloader does not find it");
        problem
            .error_if(file.folder.starts_with("app/code/"))
            .suggest(vec![expected])
            .settled_if(true);
    }
}

fn bases(report: &mut Report, at: usize, class: &Class) {
    for base in class.bases().filter_map(|name| classes::class(report.shop, name)) {
        let is_right = match base.kind() {
            _ if base.marks.has("virtual") => true,
            "interface" => {
                class.parent.as_ref() != Some(&base.name) && !class.traits.contains(&base.name)
            }
            "trait" => {
                !class.interfaces.contains(&base.name) && class.parent.as_ref() != Some(&base.name)
            }
            _ => !class.interfaces.contains(&base.name) && !base.marks.has("final"),
        };
        if !is_right {
            let kind = if base.marks.has("final") { "final class" } else { base.kind() };
            let message =
                format!("{} cannot inherit from the {kind} {} in this way", class.name, base.name);
            report.error(SIGNATURE, at, message, "PHP cannot load the class").settled_if(true);
        }
    }
}

/// Why a method cannot stand in for the one that it overrides.
fn incompatibility(report: &Report, own: &Member, base: &Member) -> Option<&'static str> {
    let is_open = own.parameters.last().is_some_and(|last| last.marks.has("variadic"));
    let narrows = |(own, base): (&Member, &Member)| match (
        types::only(&own.declared),
        types::only(&base.declared),
    ) {
        (Some(own), None) => base.declared.is_empty() && own != "mixed",
        (Some(own), Some(base)) if own == "static" || base == "static" => false,
        (Some(own), Some(base)) if types::class_of(own).and(types::class_of(base)).is_some() => {
            classes::is_not(report.shop, base, own)
        }
        (Some(own), Some(base)) => {
            own != base && !matches!(own, "mixed" | "iterable" | "object" | "callable")
        }
        _ => false,
    };
    let returns_other = !base.declared.is_empty()
        && own.name != "__toString"
        && (own.declared.is_empty()
            || base.declared == "void" && !matches!(&*own.declared, "void" | "never")
            || super::arguments::clashes(report.shop, &own.declared, &base.declared));
    match () {
        () if base.marks.has("final") => Some("that method is final"),
        () if base.is_public() && !own.is_public() || own.marks.has("private") => {
            Some("it is less visible")
        }
        () if own.marks.has("static") != base.marks.has("static") => {
            Some("only one of them is static")
        }
        () if own.required() > base.required() => Some("it needs more arguments"),
        () if !is_open && own.parameters.len() < base.parameters.len() => {
            Some("it has fewer parameters")
        }
        () if own.parameters.iter().zip(&base.parameters).any(narrows) => {
            Some("a parameter's type differs")
        }
        () => returns_other.then_some("its return type differs"),
    }
}

fn methods(report: &mut Report, source: &Source, found: &Declaration) {
    let (class, tokens) = (&found.class, &source.tokens);
    let family = lineage(report.shop, &class.name);
    let inherited = || family.classes.iter().skip(1).filter(|base| base.name.contains('\\'));
    for (own, function) in class.methods.iter().zip(&found.functions) {
        let at = tokens.at(function.at).offset;
        let bases = inherited().filter(|base| base.kind() != "trait");
        let mut bases = bases.filter_map(|base| Some((base, base.method(&own.name)?)));
        if own.name == "__construct" {
            let needs_context = |base: &Member| base.parameter("context").is_some();
            let is_called = function.body.clone().any(|at| tokens.is(at, "__construct"));
            if let Some((base, _)) =
                bases.next().filter(|(_, base)| needs_context(base) && !is_called)
            {
                let message = format!("The constructor of {} is not called", base.name);
                report.warn(SIGNATURE, at, message, "what it sets up is missing");
            }
            continue;
        }
        let mut bases =
            bases.filter(|(_, base)| base.marks.first_of(&["private", "virtual"]).is_none());
        if let Some((base, why)) =
            bases.find_map(|(c, base)| Some((c, incompatibility(report, own, base)?)))
        {
            let message = format!("{} does not fit {}::{}: {why}", own.name, base.name, own.name);
            let is_settled = report.is_installed(Kind::Class, &base.name);
            report
                .error(SIGNATURE, at, message, "PHP cannot load the class")
                .settled_if(is_settled);
        }
    }
    if !class.is_concrete() || !family.is_whole() {
        return;
    }
    for base in family.classes.iter().skip(1) {
        for owed in base.methods.iter().filter(|method| method.marks.has("abstract")) {
            let is_alias = family.classes.iter().any(|c| {
                !c.traits.is_empty() && c.method(&owed.name).is_some_and(|m| m.marks.has("virtual"))
            });
            if !is_alias
                && family.method(&owed.name).is_some_and(|(_, found)| found.marks.has("abstract"))
            {
                let message =
                    format!("{} does not implement {}::{}", class.name, base.name, owed.name);
                let is_settled = report.is_installed(Kind::Class, &base.name);
                let problem = report.error(
                    SIGNATURE,
                    tokens.at(found.at).offset,
                    message,
                    "PHP cannot load the class",
                );
                problem.settled_if(is_settled);
            }
        }
    }
}

fn controller(report: &mut Report, at: usize, class: &Class) {
    let (shop, file) = (report.shop, report.file);
    let Some(inner) = file.inner().strip_prefix("Controller/") else { return };
    let area = if inner.starts_with("Adminhtml/") { "adminhtml" } else { "frontend" };
    let is_action = lineage(shop, &class.name).includes(r"Magento\Framework\App\ActionInterface");
    let is_routed =
        shop.all(Kind::Route).iter().any(|r| (r.field(0), r.field(1)) == (area, file.module));
    let is_used = shop.has(Kind::Heir, &class.name)
        || shop.all(Kind::Preference).iter().any(|fact| fact.field(0) == class.name);
    if is_action && class.is_concrete() && !is_routed && !is_used {
        let message = format!("No route in etc/{area}/routes.xml names {}", file.module);
        report.warn(VIEW, at, message, "no URL reaches this controller");
    }
}
