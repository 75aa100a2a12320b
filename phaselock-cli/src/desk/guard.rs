//! What a request must be like to be heard, and what every reply forbids a browser to do.

use hyper::{
    HeaderMap, StatusCode,
    header::{self, HeaderName},
};

use super::api::Failure;

pub const REPLY_HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
    // With `no-referrer`, some browsers would not name the page's own origin either.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// A header that is there exactly once.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

/// Refuses a site whose own name was made to point at this machine.
pub fn check_host(headers: &HeaderMap, authority: &str) -> Result<(), Failure> {
    match only(headers, header::HOST) == Some(authority) {
        true => Ok(()),
        false => Err(Failure::new(StatusCode::FORBIDDEN, "use the address that the desk printed")),
    }
}

/// Refuses a request that any other page has made, even one on another port of this machine.
pub fn check_origin(headers: &HeaderMap, authority: &str) -> Result<(), Failure> {
    let origin = only(headers, header::ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
    match origin == Some(authority) {
        true => Ok(()),
        false => Err(Failure::new(StatusCode::FORBIDDEN, "only the desk's own page may ask this")),
    }
}

pub fn credential(headers: &HeaderMap) -> &str {
    let value = only(headers, header::AUTHORIZATION);
    value.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
}
