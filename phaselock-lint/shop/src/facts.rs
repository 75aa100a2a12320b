//! What the index knows: facts of a few kinds, each with a key, a value and a place.

use std::fmt::Write;

/// Each kind says what its key and its value are. A value's fields are joined by `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A class's name, and the encoded class.
    Class = b'A',
    /// A class, and one that inherits from it directly.
    Heir,
    /// A namespace that holds a class.
    Namespace,
    /// A namespace that a package's `composer.json` claims.
    Claim,
    /// A module's name.
    Module,
    /// A module, and its Composer package.
    Package,
    /// A Composer package that is present.
    Present,
    /// A module, and a package by the same maker that it requires.
    Sibling,
    /// An event, and the keys of its data, where `*` stands for unknown ones.
    Event,
    /// An event's name with `*` for its variable parts, and `keys|class` if the class's event
    /// prefix is the first of them.
    ComposedEvent,
    /// An event prefix, and its class.
    EventPrefix,
    /// A name that code may give to a handle, a block or a script. It may end in `*`.
    Word,
    /// `Module::templates/a.phtml` or `Module::web/a.js`, and the area.
    Asset,
    /// A setting's path that PHP spells out.
    SettingInCode,
    /// A key of several words that PHP spells out, or sets with a setter.
    DataKey,
    /// A module that saves settings whose paths it does not spell out in the call.
    SavesSettings,
    /// A table, which is `open` if a script makes or changes it.
    Table,
    /// A table, and `column|type`.
    Column,
    /// An interface, and `class|area`. This and the kinds below lapse when a module is disabled.
    Preference,
    /// A virtual type, and its base.
    VirtualType,
    /// A type, and a virtual type that is based on it.
    Variant,
    /// A type, and `name|area` of an argument that it is given.
    Argument,
    /// A type, and `name|class|area` of a plugin on it.
    Plugin,
    /// A plugin's class, and the type that it is on.
    PluginTarget,
    /// A class that Magento itself creates because XML names it.
    Wired,
    /// An event, and `class|area|name` of an observer.
    Observer,
    /// An observer's class, and its event.
    Observed,
    /// A route's id, and `area|module|front name`.
    Route,
    /// A layout file's handle, and the area.
    Handle,
    /// A name in a layout, and `tag|area|class`.
    Element,
    /// A template, and `block's name|class`.
    Shown,
    /// A block's name, and `name|class` of an argument.
    BlockArgument,
    UiComponent,
    Acl,
    Menu,
    /// A setting's path, or the beginning of one.
    Setting,
    Tab,
    /// A type, and the code of an extension attribute.
    Extension,
    /// A GraphQL type, and `keyword|fields`.
    GraphQl,
    Topic,
    /// A queue that a binding leads to.
    Queue,
    Indexer,
    View,
    CronGroup,
    EmailTemplate,
    /// A section of customer data.
    Section,
}

impl Kind {
    /// PHP ignores the letter case of a class's name, and Magento that of a handle or an event.
    pub fn ignores_case(self) -> bool {
        matches!(
            self,
            Self::Class | Self::Heir | Self::Event | Self::Handle | Self::Route | Self::Word
        )
    }

    pub fn needs_enabled_module(self) -> bool {
        self as u8 >= Self::Preference as u8
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fact<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub line: u32,
    pub file: File<'a>,
}

impl<'a> Fact<'a> {
    pub fn field(&self, at: usize) -> &'a str {
        self.value.split('|').nth(at).unwrap_or_default()
    }
}

/// A file, and the module or theme that it lies in.
#[derive(Clone, Copy, Debug, Default)]
pub struct File<'a> {
    pub path: &'a str,
    pub stamp: &'a str,
    /// The module's name, which is empty in a theme or a library.
    pub module: &'a str,
    /// The folder of the module, theme or library, with a final `/` unless it is the root.
    pub folder: &'a str,
}

impl<'a> File<'a> {
    pub fn inner(&self) -> &'a str {
        self.path.strip_prefix(self.folder).unwrap_or(self.path)
    }

    pub fn name(&self) -> &'a str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// For a file of the view: its module, its area, and its path from `templates/`, `layout/` or
    /// the like on.
    pub fn view(&self) -> Option<(&'a str, &'a str, &'a str)> {
        let (first, rest) = self.inner().split_once('/')?;
        if self.module.is_empty() {
            let area = ["adminhtml", "frontend"].into_iter().find(|a| self.folder.contains(a));
            return crate::names::is_module(first).then_some((first, area.unwrap_or("base"), rest));
        }
        let (area, rest) = rest.split_once('/').filter(|_| first == "view")?;
        Some((self.module, area, rest))
    }

    /// The area of a file in `etc/`.
    pub fn area(&self) -> &'a str {
        let folder = self.inner().strip_prefix("etc/").and_then(|rest| rest.split_once('/'));
        folder.map_or("global", |(area, _)| area)
    }
}

/// Turns offsets into line numbers. It is quickest when they rise.
pub struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn at(&mut self, offset: usize) -> u32 {
        if offset < self.offset {
            (self.offset, self.line) = (0, 1);
        }
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).count();
        self.offset = offset;
        self.line as u32
    }
}

/// The facts of one file as they are stored: a line for the file, and then one for each fact.
pub struct Record<'a> {
    pub text: String,
    lines: Lines<'a>,
}

impl<'a> Record<'a> {
    pub fn new(file: File, source: &'a str) -> Self {
        let File { path, stamp, module, folder } = file;
        Self {
            text: format!("{path}\t{stamp}\t{module}\t{}\n", folder.len()),
            lines: Lines::of(source),
        }
    }

    pub fn add(&mut self, kind: Kind, key: &str, value: &str, offset: usize) {
        if !key.is_empty() && !key.contains(['\t', '\n']) && !value.contains('\n') {
            let line = self.lines.at(offset);
            let _ = writeln!(self.text, "{}{key}\t{line}\t{value}", kind as u8 as char);
        }
    }
}

pub fn read_file(line: &str) -> Option<File<'_>> {
    let mut fields = line.split('\t');
    let (path, stamp, module) = (fields.next()?, fields.next()?, fields.next()?);
    Some(File { path, stamp, module, folder: path.get(..fields.next()?.parse().ok()?)? })
}

pub fn read_fact<'a>(line: &'a str, file: File<'a>) -> Option<Fact<'a>> {
    let mut fields = line.get(1..)?.splitn(3, '\t');
    let (key, line) = (fields.next()?, fields.next()?.parse().ok()?);
    Some(Fact { key, line, value: fields.next()?, file })
}
