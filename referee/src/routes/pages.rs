//! The web pages and their files, all built into the binary.

use axum::Router;
use axum::body::Bytes;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use service::http::{TEXT, typed};

/// A page may run nothing inline, may load nothing from elsewhere, and may not be put in a frame.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! assets {
    ($($name:literal),*) => { [$((concat!("/assets/", $name), include_str!(concat!("../../web/", $name)))),*] };
}

/// A page, as the parts that are put into the frame that all pages share.
struct Page {
    path: &'static str,
    script: &'static str,
    title: &'static str,
    body: &'static str,
}

const PAGES: [Page; 4] = [
    Page { path: "/", script: "front.js", title: "Countersign", body: include_str!("../../web/front.html") },
    Page {
        path: "/board",
        script: "table.js",
        title: "Board · Countersign",
        body: include_str!("../../web/table.html"),
    },
    Page {
        path: "/contract",
        script: "contract.js",
        title: "Contract · Countersign",
        body: include_str!("../../web/contract.html"),
    },
    Page {
        path: "/playground",
        script: "playground.js",
        title: "Rule playground · Countersign",
        body: include_str!("../../web/playground.html"),
    },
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
        "approving.js",
        "arrival.js",
        "board.js",
        "clock.js",
        "contract.js",
        "credits.js",
        "dom.js",
        "drafts.js",
        "front.js",
        "history.js",
        "keyring.js",
        "keys.js",
        "listing.js",
        "members.js",
        "moving.js",
        "own.js",
        "playground.js",
        "proposals.js",
        "report.js",
        "search.js",
        "seat.js",
        "table.js",
        "terms.js",
        "values.js",
        "webmcp.js"
    ];
    let mut router = Router::new();
    for (path, content) in assets.into_iter().chain(EXAMPLES) {
        router = with_file(router, path, Bytes::from(content));
    }
    for Page { path, script, title, body } in PAGES {
        let page = FRAME.replace("{script}", script).replace("{title}", title).replace("{body}", body);
        router = with_file(router, path, Bytes::from(page));
    }
    router
}

fn with_file(router: Router, path: &str, content: Bytes) -> Router {
    let content_type = match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript; charset=utf-8",
        Some((_, "css")) => "text/css; charset=utf-8",
        Some(_) => TEXT,
        None => "text/html; charset=utf-8",
    };
    let headers = [(header::CONTENT_SECURITY_POLICY, POLICY), (header::REFERRER_POLICY, "same-origin")];
    router.route(path, get(move || async move { (headers, typed(content_type, content)).into_response() }))
}
