//! The answers to MCP's requests: what this server is, which tools it has, and a call of one.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value};

use crate::seat::Seat;
use crate::short;

#[derive(Clone)]
pub struct Handler {
    seat: Arc<Seat>,
    /// Whether the tools of a team game are offered too.
    team: bool,
}

impl Handler {
    pub fn new(seat: Seat, team: bool) -> Self {
        Self { seat: Arc::new(seat), team }
    }

    fn offered_tools(&self) -> impl Iterator<Item = protocol::Tool> {
        protocol::tools().into_iter().filter(|tool| self.team || !tool.team_only).chain(short::tools())
    }

    async fn call(&self, name: &str, input: Map<String, Value>) -> Value {
        if short::tools().iter().any(|tool| tool.name == name) {
            short::call(&self.seat, name, input).await
        } else {
            self.seat.call(name, input.into()).await
        }
    }
}

fn to_mcp_tool(tool: protocol::Tool) -> Tool {
    let annotations = ToolAnnotations::new().read_only(tool.read_only).destructive(false);
    Tool::new(tool.name, tool.description, rmcp::model::object(tool.input_schema)).with_annotations(annotations)
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("countersign", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "{} Or play with chess_move and chess_get_board alone, whose answers are shorter. The person plays at {}, in a \
                 browser or with `referee chess --url 'LINK'`; give them that link.",
                protocol::LOOP,
                self.seat.board_url
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offered_tools().map(to_mcp_tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.offered_tools().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params("there is no such tool here; tools/list has those that are", None));
        }
        let call = self.call(&request.name, request.arguments.unwrap_or_default());
        let Some(answer) = context.ct.run_until_cancelled(call).await else {
            return Err(ErrorData::internal_error("the call was cancelled", None));
        };
        let result = if answer["ok"] == true {
            CallToolResult::structured(answer)
        } else {
            CallToolResult::structured_error(answer)
        };
        Ok(result.into())
    }
}
