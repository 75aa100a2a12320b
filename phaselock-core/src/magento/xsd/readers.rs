//! How Magento validates each kind of XML file. It goes by the file's name, and pays no attention
//! to the schema that the file itself names.

use Way::{Alone, Layout, Merged, Unknown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// Each file must fit the schema by itself.
    Alone,
    /// The files of all modules are merged first, so one of them may be incomplete.
    Merged,
    /// The contents of a page's layout files are strung together in one `handle` element.
    Layout,
    /// Magento does not validate it, or it is not known how its module does.
    Unknown,
}

/// A file's path below `etc/` and its area, and its schema without `urn:magento:`.
const READERS: [(&str, Way, &str); 39] = [
    ("acl.xml", Alone, "framework:Acl/etc/acl.xsd"),
    ("address_formats.xml", Alone, "module:Magento_Customer:etc/address_formats.xsd"),
    ("cache.xml", Merged, "framework:Cache/etc/cache.xsd"),
    ("catalog_attributes.xml", Alone, "module:Magento_Catalog:etc/catalog_attributes.xsd"),
    ("communication.xml", Alone, "framework:Communication/etc/communication.xsd"),
    ("config.xml", Alone, "module:Magento_Store:etc/config.xsd"),
    ("cron_groups.xml", Alone, "module:Magento_Cron:etc/cron_groups.xsd"),
    ("crontab.xml", Alone, "module:Magento_Cron:etc/crontab.xsd"),
    ("csp_whitelist.xml", Alone, "module:Magento_Csp:etc/csp_whitelist.xsd"),
    ("db_schema.xml", Alone, "framework:Setup/Declaration/Schema/etc/schema.xsd"),
    ("di.xml", Merged, "framework:ObjectManager/etc/config.xsd"),
    ("eav_attributes.xml", Merged, "module:Magento_Eav:etc/eav_attributes.xsd"),
    ("email_templates.xml", Alone, "module:Magento_Email:etc/email_templates.xsd"),
    ("events.xml", Alone, "framework:Event/etc/events.xsd"),
    ("export.xml", Alone, "module:Magento_ImportExport:etc/export.xsd"),
    ("extension_attributes.xml", Alone, "framework:Api/etc/extension_attributes.xsd"),
    ("fieldset.xml", Alone, "framework:DataObject/etc/fieldset_file.xsd"),
    ("import.xml", Alone, "module:Magento_ImportExport:etc/import.xsd"),
    ("indexer.xml", Alone, "framework:Indexer/etc/indexer.xsd"),
    ("menu.xml", Merged, "module:Magento_Backend:etc/menu.xsd"),
    ("mview.xml", Alone, "framework:Mview/etc/mview.xsd"),
    ("page_types.xml", Alone, "framework:View/Layout/etc/page_types.xsd"),
    ("payment.xml", Alone, "module:Magento_Payment:etc/payment_file.xsd"),
    ("pdf.xml", Alone, "module:Magento_Sales:etc/pdf_file.xsd"),
    ("product_options.xml", Alone, "module:Magento_Catalog:etc/product_options.xsd"),
    ("product_types.xml", Alone, "module:Magento_Catalog:etc/product_types.xsd"),
    ("queue.xml", Alone, "framework-message-queue:etc/queue.xsd"),
    ("queue_consumer.xml", Alone, "framework-message-queue:etc/consumer.xsd"),
    ("queue_publisher.xml", Alone, "framework-message-queue:etc/publisher.xsd"),
    ("queue_topology.xml", Alone, "framework-message-queue:etc/topology.xsd"),
    ("routes.xml", Alone, "framework:App/etc/routes.xsd"),
    ("sales.xml", Alone, "module:Magento_Sales:etc/sales.xsd"),
    ("search_request.xml", Alone, "framework:Search/etc/search_request.xsd"),
    ("sections.xml", Merged, "module:Magento_Customer:etc/sections.xsd"),
    ("system.xml", Alone, "module:Magento_Config:etc/system_file.xsd"),
    ("view.xml", Merged, "framework:Config/etc/view.xsd"),
    ("webapi.xml", Alone, "module:Magento_Webapi:etc/webapi.xsd"),
    ("webapi_async.xml", Merged, "module:Magento_WebapiAsync:etc/webapi_async.xsd"),
    ("widget.xml", Alone, "module:Magento_Widget:etc/widget_file.xsd"),
];

const AREAS: [&str; 6] =
    ["frontend", "adminhtml", "webapi_rest", "webapi_soap", "graphql", "crontab"];

/// The way and the schema for a file, by its path inside a module or a theme.
pub fn of(inside: &str) -> Option<(Way, String)> {
    let listed = |name| READERS.iter().find(|row| row.0 == name).map(|row| (row.1, row.2));
    let parts = Vec::from_iter(inside.split('/'));
    let in_view = match &parts[..] {
        ["view", _area, rest @ ..] => rest,
        [module, rest @ ..] if module.contains('_') => rest,
        _ => &[],
    };
    let (way, schema) = match (&parts[..], in_view) {
        (["etc", name], _) => listed(*name)?,
        (["etc", area, name], _) if AREAS.contains(area) => listed(*name)?,
        (_, ["layout" | "page_layout", _] | ["layout" | "page_layout", "override", ..]) => {
            (Layout, "framework:View/Layout/etc/layout_merged.xsd")
        }
        (_, ["ui_component", _]) => (Alone, "module:Magento_Ui:etc/ui_configuration.xsd"),
        _ => return None,
    };
    Some((way, format!("urn:magento:{schema}")))
}

/// What a complaint of the validator amounts to.
#[derive(Debug, PartialEq, Eq)]
pub enum Weight {
    /// Magento rejects the file.
    Certain,
    /// It depends on other files, or on how the file is read.
    Doubtful,
    /// It is normal in one part of a merged whole.
    Nothing,
}

/// `has_free_order` says that no element of the schema needs a sibling before it.
pub fn weigh(way: Way, complaint: &str, has_free_order: bool) -> Weight {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
    let is_incomplete =
        says(&["required but missing", "Missing child", "No match found", "Not all fields"]);
    let may_merge_away = says(&["is abstract", "type definition is absent", "''"])
        || (says(&["not expected"]) && !has_free_order);
    match way {
        Merged | Unknown if is_incomplete => Weight::Nothing,
        // Merging makes one element of two with the same name.
        Merged if says(&["Duplicate key"]) => Weight::Nothing,
        // An `include` in the settings is replaced by its file before anything is validated.
        Unknown if complaint.starts_with("Element 'include'") => Weight::Nothing,
        Merged if may_merge_away => Weight::Doubtful,
        Unknown => Weight::Doubtful,
        Alone | Layout | Merged => Weight::Certain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_merging_can_repair_is_no_error() {
        for (complaint, merged) in [
            ("The attribute 'name' is required but missing.", Weight::Nothing),
            ("Duplicate key-sequence ['a']", Weight::Nothing),
            ("The type definition is abstract.", Weight::Doubtful),
            ("The attribute 'method' is not allowed.", Weight::Certain),
        ] {
            assert_eq!(weigh(Merged, complaint, true), merged, "{complaint}");
            assert_eq!(weigh(Alone, complaint, true), Weight::Certain, "{complaint}");
        }
    }

    #[test]
    fn a_file_is_known_by_its_place() {
        let way = |path| of(path).map(|(way, _)| way);
        assert_eq!(way("etc/frontend/di.xml"), Some(Merged));
        assert_eq!(way("Acme_Points/layout/override/base/default.xml"), Some(Layout));
        assert_eq!(way("view/base/ui_component/grid.xml"), Some(Alone));
        for other in ["etc/integration/config.xml", "view/base/ui_component/etc/a.xml", "di.xml"] {
            assert_eq!(way(other), None, "{other}");
        }
    }
}
