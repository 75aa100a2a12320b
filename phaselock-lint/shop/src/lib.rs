//! An index of an installed Magento shop, and checks of a module's names against it. It needs no
//! PHP and no database. Where the index cannot tell, nothing is reported.
//!
//! Each file is scanned into facts, such as "this event is dispatched here". [`build`] lays them
//! out as one file, and a [`Shop`] maps that file and lays the project's own code over it.
//!
//! ```
//! use phaselock_shop::{Care, Shop, build};
//!
//! let root = tempfile::tempdir()?;
//! let etc = root.path().join("app/code/Acme/Points/etc");
//! std::fs::create_dir_all(&etc)?;
//! std::fs::write(etc.join("module.xml"), r#"<config><module name="Acme_Points"/></config>"#)?;
//! std::fs::write(etc.join("di.xml"), r#"<config><type name="Acme\Points\Rate"/></config>"#)?;
//!
//! let index = root.path().join("index");
//! std::fs::write(&index, build(root.path(), None, &[], Care::Packages).unwrap_or_default())?;
//! let shop = Shop::open(root.path(), &index).ok_or("the index is damaged")?;
//! let problems = shop.check_modules(&["app/code/Acme/Points/etc/di.xml".into()]);
//! assert_eq!(problems[0].message, r"The class Acme\Points\Rate does not exist");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod classes;
mod events;
mod facts;
mod find;
mod graphql;
mod names;
mod php;
mod refresh;
mod routes;
mod scan;
mod shop;
mod store;
mod units;
mod xml;

pub use check::Problem;
pub use find::{Answer, Match};
pub use refresh::{Care, build};
pub use shop::Shop;
