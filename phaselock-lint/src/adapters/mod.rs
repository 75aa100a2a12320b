//! One file for each built-in linter.

macro_rules! adapters {
    ($($name:ident,)*) => {
        $(mod $name;)*
        pub(crate) const ALL: &[crate::adapter::Adapter] = &[$($name::ADAPTER),*];
    };
}

adapters! {
    clippy,
    eslint,
    go_vet,
    mypy,
    php_lint,
    phpcs,
    phpstan,
    rubocop,
    ruff,
    shellcheck,
    tsc,
    xmllint,
}
