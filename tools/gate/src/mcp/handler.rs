//! The answers to the agent's requests. Whatever has no method here is refused.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelledNotificationParam, ErrorCode, GetPromptRequestParams,
    GetPromptResponse, Implementation, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleClient, RoleServer, ServerHandler};

use super::answers::{self, WAIT, WITHDRAW};
use super::desk::Desk;
use super::server::{Server, passed_on};

type Request = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

pub struct Handler {
    desk: Arc<Desk>,
    server: Arc<Server>,
}

impl Handler {
    pub fn new(desk: Arc<Desk>, server: Arc<Server>) -> Self {
        Self { desk, server }
    }

    /// The server, for a request of a `kind` that no commit covers.
    fn ungated(&self, is_allowed: bool, kind: &str) -> Result<&Peer<RoleClient>, ErrorData> {
        let why = format!("no contract covers {kind}, so the gate lets them pass only with --allow {kind}");
        if is_allowed { Ok(&self.server.peer) } else { Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, why, None)) }
    }

    fn for_resources(&self) -> Result<&Peer<RoleClient>, ErrorData> {
        self.ungated(self.server.allowed().resources, "resources")
    }

    fn for_prompts(&self) -> Result<&Peer<RoleClient>, ErrorData> {
        self.ungated(self.server.allowed().prompts, "prompts")
    }
}

/// The same page, without the agent's `_meta`, which is for the gate.
fn cursor_of(page: Page) -> Page {
    page.map(|page| PaginatedRequestParams::default().with_cursor(page.cursor))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let allowed = self.server.allowed();
        let offered = self.server.capabilities();
        let mut capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build();
        capabilities.resources = offered.resources.filter(|_| allowed.resources).map(|_| Default::default());
        capabilities.prompts = offered.prompts.filter(|_| allowed.prompts).map(|_| Default::default());
        let instructions = format!("{}\n\n{}", self.server.instructions(), answers::INSTRUCTIONS);
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("countersign-gate", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions.trim())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.server.set_agent(&context.peer);
    }

    async fn on_cancelled(&self, cancelled: CancelledNotificationParam, _: NotificationContext<RoleServer>) {
        if let Some(request) = &cancelled.request_id {
            self.desk.note_cancelled(request);
        }
    }

    async fn list_tools(&self, _: Page, _: Request) -> Result<ListToolsResult, ErrorData> {
        let mut tools = self.server.list_tools().await.map_err(passed_on)?;
        tools.retain(|tool| tool.name != WAIT && tool.name != WITHDRAW);
        tools.extend(answers::own_tools());
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(&self, call: CallToolRequestParams, request: Request) -> Result<CallToolResponse, ErrorData> {
        let arguments = call.arguments.unwrap_or_default();
        let answer = match &*call.name {
            WAIT => self.desk.wait(&arguments, &request).await,
            WITHDRAW => self.desk.withdraw(&arguments, &request).await,
            name => self.desk.call(name, arguments, &request).await,
        };
        answer.map(CallToolResponse::from)
    }

    async fn list_resources(&self, page: Page, _: Request) -> Result<ListResourcesResult, ErrorData> {
        self.for_resources()?.list_resources(cursor_of(page)).await.map_err(passed_on)
    }

    async fn list_resource_templates(&self, page: Page, _: Request) -> Result<ListResourceTemplatesResult, ErrorData> {
        self.for_resources()?.list_resource_templates(cursor_of(page)).await.map_err(passed_on)
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read = ReadResourceRequestParams::new(read.uri);
        self.for_resources()?.read_resource(read).await.map(Into::into).map_err(passed_on)
    }

    async fn list_prompts(&self, page: Page, _: Request) -> Result<ListPromptsResult, ErrorData> {
        self.for_prompts()?.list_prompts(cursor_of(page)).await.map_err(passed_on)
    }

    async fn get_prompt(&self, mut get: GetPromptRequestParams, _: Request) -> Result<GetPromptResponse, ErrorData> {
        get.meta = None;
        self.for_prompts()?.get_prompt(get).await.map(Into::into).map_err(passed_on)
    }
}
