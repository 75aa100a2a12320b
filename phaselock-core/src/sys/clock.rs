//! The time.

use std::time::{Duration, SystemTime};

/// Milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

/// Formats milliseconds since 1970 as an RFC 3339 time, to the second.
pub fn timestamp(milliseconds: u64) -> String {
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds))
        .to_string()
}
