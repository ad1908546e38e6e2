//! The web pages and their files, all built into the binary.

use axum::Router;
use axum::body::Bytes;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use serde_json::json;

use super::routes::{TEXT, document, typed};
use crate::protocol;

/// Nothing inline, nothing from elsewhere, and no frame around it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! assets {
    ($($name:literal),*) => { [$((concat!("/assets/", $name), include_str!(concat!("../../web/", $name)))),*] };
}

/// Each one's path, script, title and body.
const PAGES: [[&str; 4]; 3] = [
    ["/", "front.js", "Countersign", include_str!("../../web/front.html")],
    ["/board", "table.js", "Board · Countersign", include_str!("../../web/table.html")],
    ["/playground", "playground.js", "Rule playground · Countersign", include_str!("../../web/playground.html")],
];
const FRAME: &str = include_str!("../../web/frame.html");
const EXAMPLES: [(&str, &str); 2] = [
    ("/assets/team.rules", include_str!("../../../examples/chess/team.rules")),
    ("/assets/team.test.toml", include_str!("../../../examples/chess/team.test.toml")),
];

pub fn router() -> Router {
    let assets = assets![
        "base.css",
        "pages.css",
        "api.js",
        "board.js",
        "dom.js",
        "front.js",
        "history.js",
        "keys.js",
        "moving.js",
        "playground.js",
        "report.js",
        "seat.js",
        "table.js",
        "webmcp.js"
    ];
    let router = Router::new()
        .route("/llms.txt", get(|| async { typed(TEXT, protocol::llms_txt()) }))
        .route("/v1/board/tools", get(|| async { document(&json!({"tools": protocol::tools()})) }));
    let pages = PAGES.map(|[path, script, title, body]| {
        (path, Bytes::from(FRAME.replace("{script}", script).replace("{title}", title).replace("{body}", body)))
    });
    let files = assets.into_iter().chain(EXAMPLES).map(|(path, content)| (path, Bytes::from(content)));
    files.chain(pages).fold(router, |router, (path, content)| {
        let kind = match path.rsplit_once('.') {
            Some((_, "js")) => "text/javascript; charset=utf-8",
            Some((_, "css")) => "text/css; charset=utf-8",
            Some(_) => TEXT,
            None => "text/html; charset=utf-8",
        };
        let headers = [(header::CONTENT_SECURITY_POLICY, POLICY), (header::REFERRER_POLICY, "same-origin")];
        router.route(path, get(move || async move { (headers, typed(kind, content)).into_response() }))
    })
}
