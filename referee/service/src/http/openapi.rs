//! Routes that describe themselves. A route is added together with its description, and the schemas are derived from
//! the documents' types, so `/openapi.json` cannot drift from what is served.

use axum::extract::Request;
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::routing::{self, MethodRouter};
use axum::{Extension, Router, middleware};
use contract_lang::limits::MAX_INTEGER;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};
use wire::schema::Hex32;

use super::access::Access;
use super::answer::{JSON, typed};
use super::problem::Problem;

/// Gives the schema of one type, and has the generator keep those that it refers to.
type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

/// What `/openapi.json` says of one method of one route.
pub struct Operation {
    id: &'static str,
    summary: &'static str,
    parameters: Vec<Value>,
    body: Option<SchemaOf>,
    responses: Vec<Success>,
    is_public: bool,
}

/// One way in which an operation can succeed.
struct Success {
    status: u16,
    description: &'static str,
    content_type: &'static str,
    schema: SchemaOf,
}

impl Operation {
    /// An operation that is known to generated clients as `id`.
    pub fn new(id: &'static str, summary: &'static str) -> Self {
        Self { id, summary, parameters: Vec::new(), body: None, responses: Vec::new(), is_public: false }
    }

    /// Its path has the parameter `name`. `{log}` is described without this.
    pub fn path_parameter(mut self, name: &str, description: &str) -> Self {
        let schema = json!({"type": "string"});
        let parameter =
            json!({"name": name, "in": "path", "required": true, "description": description, "schema": schema});
        self.parameters.push(parameter);
        self
    }

    /// It takes an integer, of `least` or more, in its query.
    pub fn query(self, name: &str, least: u64, description: &str) -> Self {
        self.integer_parameter("query", name, least, description)
    }

    /// It takes text in its query.
    pub fn text_query(mut self, name: &str, description: &str) -> Self {
        self.parameters
            .push(json!({"name": name, "in": "query", "description": description, "schema": {"type": "string"}}));
        self
    }

    /// It takes an integer in a header.
    pub fn header(self, name: &str, description: &str) -> Self {
        self.integer_parameter("header", name, 0, description)
    }

    fn integer_parameter(mut self, place: &str, name: &str, least: u64, description: &str) -> Self {
        let schema = json!({"type": "integer", "minimum": least, "maximum": MAX_INTEGER});
        self.parameters.push(json!({"name": name, "in": place, "description": description, "schema": schema}));
        self
    }

    /// Its request has a `T` as JSON.
    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    /// It answers with `status`, and a `T` as JSON.
    pub fn answers<T: JsonSchema>(self, status: u16, description: &'static str) -> Self {
        self.succeeds(Success { status, description, content_type: JSON, schema: SchemaGenerator::subschema_for::<T> })
    }

    /// It answers with something other than JSON.
    pub fn answers_with(self, content_type: &'static str, description: &'static str) -> Self {
        self.succeeds(Success { status: 200, description, content_type, schema: String::json_schema })
    }

    fn succeeds(mut self, success: Success) -> Self {
        self.responses.push(success);
        self
    }

    /// It shows nothing of any log, so even a private referee answers it without the token.
    pub fn public(self) -> Self {
        Self { is_public: true, ..self }
    }

    fn to_json(&self, path: &str, schemas: &mut SchemaGenerator) -> Value {
        let problem = json!({"$ref": "#/components/responses/Problem"});
        let mut responses = json!({"4XX": problem, "503": problem});
        for success in &self.responses {
            let content = json!({success.content_type: {"schema": (success.schema)(schemas)}});
            responses[success.status.to_string()] = json!({"description": success.description, "content": content});
        }
        let log_parameter = path.contains("{log}").then(|| json!({"$ref": "#/components/parameters/log"}));
        let parameters: Vec<&Value> = log_parameter.iter().chain(&self.parameters).collect();
        let mut operation =
            json!({"operationId": self.id, "summary": self.summary, "parameters": parameters, "responses": responses});
        if let Some(schema_of_body) = self.body {
            operation["requestBody"] =
                json!({"required": true, "content": {JSON: {"schema": schema_of_body(schemas)}}});
        }
        if !self.is_public {
            operation["security"] = json!([{}, {"token": []}]);
        }
        operation
    }
}

struct Described {
    path: &'static str,
    method: &'static str,
    operation: Operation,
}

/// Routes whose handlers share the state `S`, with their descriptions.
pub struct Routes<S> {
    router: Router<S>,
    /// The routes that a private referee answers without the token.
    public: Router<S>,
    described: Vec<Described>,
    /// What is done with the state before the first request.
    preparations: Vec<fn(&S)>,
}

impl<S: Clone + Send + Sync + 'static> Default for Routes<S> {
    fn default() -> Self {
        Self { router: Router::new(), public: Router::new(), described: Vec::new(), preparations: Vec::new() }
    }
}

impl<S: Clone + Send + Sync + 'static> Routes<S> {
    /// Adds a route for `GET`.
    pub fn get<T: 'static>(self, path: &'static str, handler: impl Handler<T, S>, operation: Operation) -> Self {
        self.add(Described { path, method: "get", operation }, routing::get(handler))
    }

    /// Adds a route for `POST`.
    pub fn post<T: 'static>(self, path: &'static str, handler: impl Handler<T, S>, operation: Operation) -> Self {
        self.add(Described { path, method: "post", operation }, routing::post(handler))
    }

    fn add(mut self, described: Described, handler: MethodRouter<S>) -> Self {
        if described.operation.is_public {
            self.public = self.public.route(described.path, handler);
        } else {
            self.router = self.router.route(described.path, handler);
        }
        self.described.push(described);
        self
    }

    /// Adds all of `other`.
    pub fn merge(mut self, other: Self) -> Self {
        self.described.extend(other.described);
        self.preparations.extend(other.preparations);
        Self { router: self.router.merge(other.router), public: self.public.merge(other.public), ..self }
    }

    /// Has `prepare` called with the state before the first request.
    pub(crate) fn on_start(mut self, prepare: fn(&S)) -> Self {
        self.preparations.push(prepare);
        self
    }

    /// Adds web pages and their files. They must show nothing of any log, since a private referee serves them to all.
    pub fn pages(self, router: Router) -> Self {
        Self { public: self.public.merge(router.with_state(())), ..self }
    }

    /// Adds routes that `/openapi.json` does not list.
    pub fn undescribed(self, router: Router) -> Self {
        Self { router: self.router.merge(router.with_state(())), ..self }
    }

    /// Lets every handler so far take `value` as axum's `Extension`.
    pub fn with_extension<T: Clone + Send + Sync + 'static>(self, value: T) -> Self {
        Self {
            router: self.router.layer(Extension(value.clone())),
            public: self.public.layer(Extension(value)),
            ..self
        }
    }

    /// The router that serves these and `/openapi.json`, and answers anything else with a problem document. With
    /// `private`, every route that is not public needs the token of that.
    pub(crate) fn into_router(mut self, state: S, private: Option<Access>) -> Router {
        self.preparations.iter().for_each(|prepare| prepare(&state));
        let path = "/openapi.json";
        let operation =
            Operation::new("getOpenapi", "This document").answers::<Map<String, Value>>(200, "OpenAPI 3.1").public();
        self.described.push(Described { path, method: "get", operation });
        let document = self.document().to_string();
        let no_such_route = || async { Problem::not_found("there is no such route; /openapi.json lists them") };
        let no_such_method = || async {
            let detail = "this route takes the methods in `Allow`";
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
        };
        if let Some(access) = private {
            let check =
                move |request: Request| std::future::ready(access.check_reader(request.headers()).map(|()| request));
            self.router = self.router.layer(middleware::map_request(check));
        }
        let router = self.router.merge(self.public).route(path, routing::get(|| async { typed(JSON, document) }));
        router.fallback(no_such_route).method_not_allowed_fallback(no_such_method).with_state(state)
    }

    fn document(&self) -> Value {
        let mut settings = SchemaSettings::draft2020_12().for_serialize();
        settings.definitions_path = "/components/schemas".into();
        let mut schemas = settings.into_generator();

        let mut paths = json!({});
        for Described { path, method, operation } in &self.described {
            // axum marks a parameter that may hold slashes with a star. OpenAPI has no such mark.
            paths[path.replace("{*", "{")][method] = operation.to_json(path, &mut schemas);
        }
        let log_parameter = json!({
            "name": "log", "in": "path", "required": true, "description": "The log's id",
            "schema": schemas.subschema_for::<Hex32>(),
        });
        let problem = json!({
            "description": "An RFC 9457 problem document with a stable `code`",
            "content": {"application/problem+json": {"schema": schemas.subschema_for::<wire::Problem>()}},
        });
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "Countersign referee",
                "version": "1",
                "description": "Signed commits, judged by contracts and kept in append-only logs.",
            },
            "paths": paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "parameters": {"log": log_parameter},
                "responses": {"Problem": problem},
                "schemas": schemas.take_definitions(true),
            },
        })
    }
}
