//! Models, resource models and collections: what `_init` is given, and which table lies behind.

use std::ops::Range;

use super::{Report, WIRING, strings};
use crate::{
    classes::{self, lineage},
    facts::Kind,
    php::source::Source,
    shop::Shop,
};

pub const MODEL: &str = r"Magento\Framework\Model\AbstractModel";
const RESOURCE: &str = r"Magento\Framework\Model\ResourceModel\AbstractResource";
const ITEM: &str = r"Magento\Framework\DataObject";
pub const COLLECTION: &str =
    r"Magento\Framework\Model\ResourceModel\Db\Collection\AbstractCollection";

/// The class that an argument names, as `Name::class` or in a string.
fn class_in(source: &Source, part: &Range<usize>) -> Option<String> {
    let tokens = &source.tokens;
    if part.len() == 3 && tokens.is(part.start + 2, "class") {
        return tokens.name(part.start).map(|name| source.resolve(name));
    }
    let name = tokens.text(part).filter(|text| text.contains('\\'))?;
    Some(name.replace(r"\\", r"\").trim_start_matches('\\').into())
}

/// Checks the roles of the classes in `$this->_init(...)`, where `at` is the method.
pub fn init(report: &mut Report, source: &Source, at: usize) {
    let (shop, offset) = (report.shop, source.tokens.at(at).offset);
    let [found] = &source.classes[..] else { return };
    let family = lineage(shop, &found.class.name);
    let given: Vec<_> = source.tokens.list(at + 1).iter().map(|p| class_in(source, p)).collect();
    let roles: &[_] = if family.includes(COLLECTION) {
        &[(ITEM, "a model first"), (RESOURCE, "a resource model second")]
    } else if family.includes(MODEL) {
        &[(RESOURCE, "a resource model")]
    } else {
        if let Some(Some(class)) = given.first().filter(|_| family.includes(RESOURCE)) {
            let message = format!("_init of a resource model takes a table, but is given {class}");
            report.warn(WIRING, offset, message, "a query on it fails");
        }
        return;
    };
    for (class, (wanted, role)) in given.iter().zip(roles) {
        let Some(class) = class else { continue };
        if classes::instances(shop, class).iter().all(|c| classes::is_not(shop, c, wanted)) {
            let message = format!("_init takes {role}, but is given {class}");
            report.warn(WIRING, offset, message, "loading or saving throws");
        }
    }
}

/// The texts of a class and of its ancestors outside the framework.
pub fn texts(shop: &Shop, class: &str) -> Vec<String> {
    let family = lineage(shop, class);
    let own = family.classes.iter().filter(|class| {
        class.kind() != "interface" && !class.name.starts_with(r"Magento\Framework\")
    });
    own.filter_map(|class| shop.text(shop.get(Kind::Class, &class.name).first()?.file.path))
        .collect()
}

/// What `read` makes of the arguments of a class's `_init`, unless the table may be another.
fn initialised(
    shop: &Shop,
    class: &str,
    read: impl Fn(&Source, &[Range<usize>]) -> Option<String>,
) -> Option<String> {
    let texts = texts(shop, class);
    let moves = ["setMainTable(", "function getMainTable(", "_mainTable ="];
    if shop.has(Kind::Preference, class)
        || texts.iter().any(|text| moves.iter().any(|word| text.contains(word)))
    {
        return None;
    }
    let source = Source::of(texts.iter().find(|text| text.contains("->_init("))?);
    let at = (0..source.tokens.all.len()).find(|at| source.tokens.is(*at, "_init"))?;
    read(&source, &source.tokens.list(at + 1))
}

/// The main table of a model, a resource model or a collection.
pub fn table(shop: &Shop, class: &str) -> Option<String> {
    let family = lineage(shop, class);
    let resource = match family.includes(COLLECTION) || family.includes(MODEL) {
        true => initialised(shop, class, |source, parts| class_in(source, parts.last()?))?,
        false => class.into(),
    };
    initialised(shop, &resource, |source, parts| strings::value(shop, source, parts.first()?))
}
