//! Follows chains such as `$this->factory->create()->load()`, and resolves each link.

use std::{collections::HashMap, ops::Range};

use super::{
    PHP_NAME, Report, SIGNATURE,
    arguments::{self, Call},
    di,
    locals::{self, Origin},
    lookups, observers, queries,
};
use crate::{
    classes::{self, Lineage, lineage},
    facts::Kind,
    names,
    php::{
        class::{Class, Member},
        source::Source,
        tokens::Sort,
        types,
    },
    shop::Shop,
};

/// A value's type. It is sure if PHP enforces it, and not only a doc comment says so.
#[derive(Clone)]
struct Typed {
    kind: String,
    is_sure: bool,
    /// Whether only a `@var` comment in a method says so. Those often name the wrong class.
    is_hint: bool,
}

/// Doc comments name these classes for EAV's resources and collections too, which are no heirs.
const LOOSE: [&str; 2] = [
    r"Magento\Framework\Model\ResourceModel\Db\AbstractDb",
    r"Magento\Framework\Model\ResourceModel\Db\Collection\AbstractCollection",
];

/// How deep variables that are set from other variables are followed.
const DEEPEST: u8 = 6;

struct Scope<'a> {
    shop: &'a Shop,
    source: &'a Source<'a>,
    class: Option<&'a Class>,
    locals: HashMap<&'a str, Origin>,
    /// Whether the code asks at run time what exists, or what an object is.
    is_guarded: bool,
}

pub fn check(report: &mut Report, source: &Source) {
    let (shop, tokens) = (report.shop, &source.tokens);
    let run = |report: &mut Report, class, body: Range<usize>, parameters| {
        let is_guard = |at: usize| match tokens.code(at) {
            "method_exists" | "is_callable" | "class_exists" | "interface_exists" | "defined" => {
                true
            }
            "property_exists" | "version_compare" | "bindTo" => true,
            "instanceof" => tokens.at(at - 1).sort != Sort::Variable,
            _ => false,
        };
        let locals = locals::of(source, body.clone(), parameters);
        let scope = Scope { shop, source, class, locals, is_guarded: body.clone().any(is_guard) };
        scope.walk(report, body);
    };
    if source.classes.is_empty() {
        run(report, None, 0..tokens.all.len(), &[]);
        observers::template_arguments(report, tokens);
    }
    // With two classes of one name, the index may describe the other.
    for found in source.classes.iter().filter(|c| shop.get(Kind::Class, &c.class.name).len() == 1) {
        let mut start = found.body.start;
        for (method, function) in found.class.methods.iter().zip(&found.functions) {
            run(report, Some(&found.class), start..function.body.start, &[]);
            run(report, Some(&found.class), function.body.clone(), &method.parameters);
            start = function.body.end;
        }
        run(report, Some(&found.class), start..found.body.end, &[]);
    }
}

fn type_of(member: &Member, holder: &Typed) -> Typed {
    let is_vague =
        matches!(types::only(&member.declared), None | Some("array" | "iterable" | "mixed"));
    let kind = if is_vague { &member.documented } else { &member.declared };
    match types::only(kind) {
        Some("static") => Typed { is_sure: holder.is_sure && !is_vague, ..holder.clone() },
        _ => Typed { kind: kind.clone(), is_sure: holder.is_sure && !is_vague, is_hint: false },
    }
}

impl Scope<'_> {
    fn walk(&self, report: &mut Report, body: Range<usize>) {
        let (tokens, mut at) = (&self.source.tokens, body.start);
        while at < body.end {
            if tokens.is(at, "new") && tokens.is(at + 1, "class") {
                at = tokens.after(tokens.until(at, &["{"]));
                continue;
            } else if tokens.is(at, "use") && tokens.name(at + 1).is_some() {
                // `Trait::method as other` looks like a constant.
                at = tokens.after(tokens.until(at, &[";", "{"]));
                continue;
            } else if tokens.is(at, "catch") || tokens.is(at, "instanceof") {
                let end = if tokens.is(at + 1, "(") { tokens.after(at + 1) } else { at + 2 };
                (at + 1..end).for_each(|at| drop(self.named(at, Some(report), false)));
            } else if !matches!(tokens.before(at), "->" | "::" | "new" | "$") {
                self.chain(at, Some(report), 0);
            }
            at += 1;
        }
    }

    /// The class that a name in code stands for.
    fn named(&self, at: usize, report: Option<&mut Report>, is_needed: bool) -> Option<String> {
        let token = self.source.tokens.at(at);
        match self.source.tokens.name(at)? {
            "self" | "static" => self.class.filter(|c| c.kind() != "trait").map(|c| c.name.clone()),
            "parent" => self.class?.parent.clone(),
            name => {
                let name = self.source.resolve(name);
                if let Some(report) = report.filter(|_| !self.is_guarded) {
                    lookups::class(report, PHP_NAME, token.offset, &name, is_needed);
                }
                Some(name)
            }
        }
    }

    fn value(&self, range: &Range<usize>, depth: u8) -> Option<Typed> {
        let (found, end) =
            (depth < DEEPEST).then(|| self.chain(range.start, None, depth + 1))??;
        (end == range.end).then_some(found)
    }

    fn variable(&self, name: &str, depth: u8) -> Option<Typed> {
        if let Some(class) = self.class.filter(|class| name == "this" && class.kind() != "trait") {
            return Some(Typed { kind: class.name.clone(), is_sure: true, is_hint: false });
        }
        match self.locals.get(name)? {
            Origin::Declared(kind) => {
                Some(Typed { kind: kind.clone(), is_sure: true, is_hint: false })
            }
            Origin::Documented(kind) => {
                Some(Typed { kind: kind.clone(), is_sure: false, is_hint: false })
            }
            Origin::Hinted(kind, value) => {
                let value = value.as_ref().and_then(|range| self.value(range, depth));
                // A template has nothing but such comments, and an interface is seldom misnamed.
                let is_hint = self.class.is_some()
                    && !kind.ends_with("Interface")
                    && value.is_none_or(|own| own.kind != *kind);
                Some(Typed { kind: kind.clone(), is_sure: false, is_hint })
            }
            Origin::Expression(range) => self.value(range, depth),
            Origin::Element(range) => {
                let kind = types::only(&self.value(range, depth)?.kind)?.strip_suffix("[]")?.into();
                Some(Typed { kind, is_sure: false, is_hint: false })
            }
            Origin::Unknown => None,
        }
    }

    /// The type of the chain that starts at `at`, and where it ends.
    fn chain(
        &self,
        at: usize,
        mut report: Option<&mut Report>,
        depth: u8,
    ) -> Option<(Typed, usize)> {
        let (tokens, token) = (&self.source.tokens, self.source.tokens.at(at));
        let sure = |kind| Typed { kind, is_sure: true, is_hint: false };
        let (mut value, mut at) = match token.sort {
            Sort::Variable if report.is_some() && !tokens.is(at + 1, "->") => return None,
            Sort::Variable => (self.variable(&token.text[1..], depth)?, at + 1),
            Sort::Name if token.text == "new" => {
                let class = self.named(at + 1, report.as_deref_mut(), true)?;
                if let Some(report) = report.as_deref_mut().filter(|_| !tokens.is(at + 1, "static"))
                {
                    self.construction(report, at + 1, &class);
                }
                (sure(class), if tokens.is(at + 2, "(") { tokens.after(at + 2) } else { at + 2 })
            }
            Sort::Name if tokens.is(at + 1, "::") => {
                let class = self.named(at, report.as_deref_mut(), !tokens.is(at + 2, "class"))?;
                (sure(class), at + 1)
            }
            _ => return None,
        };
        while matches!(tokens.code(at), "->" | "::") {
            let class = types::class_of(&value.kind)
                .filter(|c| value.is_sure || !LOOSE.contains(c) && !c.ends_with("Factory"))?;
            let (family, name) = (lineage(self.shop, class), tokens.name(at + 1)?);
            if let Some(report) = report.as_deref_mut().filter(|_| !self.is_guarded) {
                let is_base = class.starts_with(r"Magento\Framework\")
                    && family.classes.first().is_some_and(|own| own.marks.has("abstract"));
                let is_loose = value.is_hint || is_base && tokens.is(at, "->");
                if !is_loose || family.method(name).is_some() {
                    self.link(report, at + 1, class, &family, value.is_sure);
                }
                queries::collection(report, self.source, at + 1, class);
                queries::getter(report, self.source, at + 1, class);
            }
            (value, at) = if tokens.is(at + 2, "(") {
                (type_of(family.method(name)?.1, &value), tokens.after(at + 2))
            } else {
                // The `@var` of a property is often wrong, unless it names an interface.
                let is_reliable = |found: &&Member| {
                    !found.declared.is_empty() || found.documented.ends_with("Interface")
                };
                let property = family.property(name).filter(is_reliable);
                (type_of(property.filter(|_| tokens.is(at, "->"))?, &value), at + 2)
            };
        }
        Some((value, at))
    }

    fn arguments(
        &self,
        report: &mut Report,
        holder: &Class,
        method: &Member,
        open: usize,
        is_sure: bool,
    ) {
        let label = format!("{}::{}", holder.name, method.name);
        let is_installed = report.is_installed(Kind::Class, &holder.name);
        let type_of = |part: &Range<usize>| Some(self.value(part, 0).filter(|v| v.is_sure)?.kind);
        let call = Call { label, method, open, is_sure, is_installed };
        arguments::check(report, &self.source.tokens, &call, &type_of);
        let tokens = &self.source.tokens;
        if let Some(class) = self.class.filter(|_| tokens.is(open.wrapping_sub(3), "parent")) {
            di::passed_up(report, tokens, class, &call);
        }
    }

    fn construction(&self, report: &mut Report, at: usize, class: &str) {
        let (tokens, family) = (&self.source.tokens, lineage(self.shop, class));
        if let Some(found) = family.classes.first().filter(|found| !found.is_concrete()) {
            let message = format!("`new` is used on the {} {class}", found.kind());
            report.error(SIGNATURE, tokens.at(at).offset, message, "PHP throws");
        } else if let Some((holder, method)) =
            family.method("__construct").filter(|_| tokens.is(at + 1, "("))
        {
            self.arguments(report, holder, method, at + 1, true);
        }
    }

    /// Resolves the member at `at`. Magento often calls what only an implementation has,
    /// so a member is missing only if no heir has it either.
    fn link(&self, report: &mut Report, at: usize, class: &str, family: &Lineage, is_sure: bool) {
        let (shop, tokens) = (self.shop, &self.source.tokens);
        let (name, receiver, is_static) =
            (tokens.code(at), tokens.code(at - 2), tokens.is(at - 1, "::"));
        let is_exact = is_static && receiver != "static";
        let lacks = |test: &dyn Fn(&Lineage) -> bool| match is_exact {
            true => family.is_whole() && !test(family),
            false => !classes::any_heir(shop, class, |heir| !heir.is_whole() || test(heir)),
        };
        let (what, members): (_, Vec<_>) = if tokens.is(at + 1, "(") {
            if let Some((holder, method)) = family.method(name) {
                self.access(report, at, family, holder, method, is_sure);
                // An heir may give a parameter a default.
                let count = tokens.list(at + 1).len();
                let fits =
                    |heir: &Lineage| heir.method(name).is_some_and(|(_, m)| m.required() <= count);
                if count >= method.required() || lacks(&fits) {
                    self.arguments(report, holder, method, at + 1, is_sure);
                }
                return;
            } else if !lacks(&|heir| heir.may_answer(name) || heir.method("__callStatic").is_some())
            {
                return;
            }
            ("method ", family.methods().filter(|m| m.is_public() || receiver == "$this").collect())
        } else if is_static && name != "class" && lacks(&|heir| heir.constant(name).is_some()) {
            ("constant ", family.constants().collect())
        } else if receiver == "$this" && tokens.is(at + 1, "->") {
            return self.property(report, at, class, family);
        } else {
            return;
        };
        let nearest = names::nearest(name, members.iter().map(|member| &member.name));
        let (message, is_settled) =
            (format!("{class} has no {what}{name}"), report.is_installed(Kind::Class, class));
        let problem = report.warn(PHP_NAME, tokens.at(at).offset, message, "PHP throws here");
        problem.error_if(is_sure).suggest(nearest).settled_if(is_settled);
    }

    fn access(
        &self,
        report: &mut Report,
        at: usize,
        family: &Lineage,
        holder: &Class,
        method: &Member,
        is_sure: bool,
    ) {
        let (tokens, name) = (&self.source.tokens, &method.name);
        let own = self.class.map(|class| lineage(self.shop, &class.name));
        let is_kin = own.as_ref().is_some_and(|own| {
            !own.is_whole()
                || own.classes.iter().any(|c| c.method(name).is_some() && family.includes(&c.name))
        });
        let is_inside =
            holder.kind() == "trait" || self.class.is_some_and(|c| c.name == holder.name);
        let is_open = |heir: &Lineage| heir.method(name).is_some_and(|(_, m)| m.is_public());
        let why = match method.marks.first_of(&["virtual", "private", "protected"]) {
            Some("virtual") => return,
            Some("private") if !is_inside => "private",
            Some("protected")
                if !is_kin && !classes::any_heir(self.shop, &holder.name, is_open) =>
            {
                "protected"
            }
            _ if tokens.is(at - 1, "::") && !method.marks.has("static") && !is_kin => "not static",
            _ => return,
        };
        if why == "not static" || family.method("__call").is_none() || !name.starts_with("get") {
            let message = format!("The method {}::{name} is {why}", holder.name);
            report
                .warn(SIGNATURE, tokens.at(at).offset, message, "PHP throws here")
                .error_if(is_sure);
        }
    }

    /// Reports a call on a property of `$this` that nothing sets.
    fn property(&self, report: &mut Report, at: usize, class: &str, family: &Lineage) {
        let (tokens, name) = (&self.source.tokens, self.source.tokens.code(at));
        let is_assigned =
            || (1..tokens.all.len()).any(|at| tokens.is(at, "=") && tokens.before(at) == name);
        let has = |heir: &Lineage| {
            !heir.is_whole() || heir.property(name).is_some() || heir.method("__get").is_some()
        };
        let is_unset =
            match self.class.and_then(|own| own.properties.iter().find(|p| p.name == name)) {
                Some(own) => own.marks.has("private") && own.marks.has("unset"),
                None => !classes::any_heir(self.shop, class, has) && !is_assigned(),
            };
        if is_unset {
            let properties = family.classes.iter().flat_map(|class| &class.properties);
            let nearest = names::nearest(name, properties.map(|property| &property.name));
            let message = format!("Nothing sets the property ${name} of {class}");
            report
                .error(PHP_NAME, tokens.at(at).offset, message, "PHP throws at a call on it")
                .suggest(nearest);
        }
    }
}
