//! A [`Seat`] as an MCP server.

use std::io;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::{Seat, short};

#[derive(Clone)]
struct Handler {
    seat: Arc<Seat>,
    team: bool,
}

impl Handler {
    fn offered(&self) -> impl Iterator<Item = protocol::Tool> {
        protocol::tools().into_iter().filter(|tool| self.team || !tool.team_only).chain(short::tools())
    }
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
        let tools = self.offered().map(|tool| {
            let annotations = ToolAnnotations::new().read_only(tool.read_only).destructive(false);
            Tool::new(tool.name, tool.description, rmcp::model::object(tool.input_schema)).with_annotations(annotations)
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.offered().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params("there is no such tool here; tools/list has those that are", None));
        }
        let (name, input) = (request.name, request.arguments.unwrap_or_default());
        let call = async {
            match short::tools().iter().any(|tool| tool.name == name) {
                true => short::call(&self.seat, &name, input).await,
                false => self.seat.call(&name, input.into()).await,
            }
        };
        let answer = context
            .ct
            .run_until_cancelled(call)
            .await
            .ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        Ok(if answer["ok"] == true {
            CallToolResult::structured(answer)
        } else {
            CallToolResult::structured_error(answer)
        }
        .into())
    }
}

fn run(serve: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        tokio::select! {
            served = serve => served,
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
        }
    });
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    served
}

/// Serves until standard input ends, or a signal comes. `team` adds the tools of a team game.
pub fn serve_stdio(seat: Seat, team: bool) -> io::Result<()> {
    run(async {
        match (Handler { seat: Arc::new(seat), team }).serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    })
}

/// Serves `/mcp` until a signal comes. It refuses every `Origin`, and any `Host` but this machine.
pub fn serve_http(seat: Seat, team: bool, listener: std::net::TcpListener) -> io::Result<()> {
    run(async {
        let (handler, config) =
            (Handler { seat: Arc::new(seat), team }, StreamableHttpServerConfig::default().enforce_origin_validation());
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(LocalSessionManager::default()), config);
        listener.set_nonblocking(true)?;
        axum::serve(tokio::net::TcpListener::from_std(listener)?, axum::Router::new().route_service("/mcp", service))
            .await
    })
}
