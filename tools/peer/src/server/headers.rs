//! Reading the headers of a request.

use axum::http::HeaderMap;

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The URL under which the caller reached this server. The server around these routes has already checked `Host`.
pub fn own_url(headers: &HeaderMap) -> String {
    let scheme = if header_text(headers, "x-forwarded-proto") == Some("https") { "https" } else { "http" };
    format!("{scheme}://{}", header_text(headers, "host").unwrap_or_default())
}
