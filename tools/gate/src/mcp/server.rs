//! The connection to the MCP server that has the tools.

#![expect(deprecated, reason = "sampling is on its way out of MCP, but servers still use it")]

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, CreateMessageRequestParams,
    CreateMessageResult, Implementation, ProtocolVersion, ServerCapabilities, Tool,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient, RoleServer, ServiceError};
use tokio::sync::RwLock;
use wording::printable;

use crate::call::Call;
use crate::declared::Declared;
use crate::starter;

/// How long a server may take to start, which can include its download.
const START_TIME: Duration = Duration::from_secs(120);
/// How long a server is given to stop.
const STOP_TIME: Duration = Duration::from_secs(1);

/// Where the tools are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target {
    /// A program that speaks MCP on its standard input and output.
    Command {
        /// The program and its arguments.
        words: Vec<OsString>,
        /// The folder in which it starts, if not the present one.
        folder: Option<PathBuf>,
    },
    /// A server that speaks Streamable HTTP.
    Url {
        /// Its endpoint.
        url: String,
        /// The bearer token that it needs, if it needs one.
        token: Option<String>,
    },
}

/// What passes between the agent and the server without any commit. By default nothing does.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Allowed {
    /// The agent may list and read the server's resources.
    pub resources: bool,
    /// The agent may list and get the server's prompts.
    pub prompts: bool,
    /// The server may ask the agent's model for text.
    pub sampling: bool,
}

/// What the gate answers when the server asks or tells it something.
#[derive(Clone)]
struct Relay {
    allowed: Allowed,
    agent: Arc<OnceLock<Peer<RoleServer>>>,
    have_tools_changed: Arc<AtomicBool>,
}

impl ClientHandler for Relay {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.sampling = self.allowed.sampling.then(Default::default);
        ClientConfig::new(capabilities, Implementation::new("countersign-gate", env!("CARGO_PKG_VERSION")))
    }

    async fn create_message(
        &self,
        request: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        let Some(agent) = self.agent.get().filter(|_| self.allowed.sampling) else {
            return Err(ErrorData::invalid_request("the gate lets sampling pass only with --allow sampling", None));
        };
        agent.create_message(request).await.map_err(passed_on)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.have_tools_changed.store(true, Ordering::Relaxed);
        if let Some(agent) = self.agent.get() {
            let _ = agent.notify_tool_list_changed().await;
        }
    }
}

/// The error to give one side for the other's failure.
pub fn passed_on(error: ServiceError) -> ErrorData {
    match error {
        ServiceError::McpError(error) => error,
        other => ErrorData::internal_error(other.to_string(), None),
    }
}

type Connection = RunningService<RoleClient, Relay>;

/// A server that the gate is connected to.
pub struct Server {
    /// This is locked for writing only in order to close it.
    connection: RwLock<Connection>,
    pub peer: Peer<RoleClient>,
    relay: Relay,
    tools: Mutex<Vec<Tool>>,
}

impl Server {
    pub async fn connect(target: &Target, allowed: Allowed) -> io::Result<Self> {
        let relay = Relay { allowed, agent: Arc::default(), have_tools_changed: Arc::default() };
        // The older handshake comes first, because some older servers stop when they meet the newer.
        let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        let connecting = async {
            match open(target, &relay, ClientLifecycleMode::Initialize).await {
                Ok(connection) => Ok(connection),
                Err(error) => open(target, &relay, discover).await.map_err(|_| error),
            }
        };
        let connected =
            tokio::time::timeout(START_TIME, connecting).await.unwrap_or_else(|_| Err("it is silent".into()));
        let connection = connected.map_err(|error| {
            let why =
                format!("cannot reach the MCP server ({}); check its command or URL", printable(&error.to_string()));
            io::Error::other(why)
        })?;
        let server =
            Self { peer: connection.peer().clone(), connection: connection.into(), relay, tools: Mutex::default() };
        server
            .list_tools()
            .await
            .map_err(|error| io::Error::other(format!("the MCP server lists no tools: {error}")))?;
        Ok(server)
    }

    pub fn allowed(&self) -> Allowed {
        self.relay.allowed
    }

    /// Notes where to send what the server has for the agent.
    pub fn set_agent(&self, agent: &Peer<RoleServer>) {
        self.relay.agent.get_or_init(|| agent.clone());
    }

    pub fn name(&self) -> String {
        let identity = self.peer.peer_info().and_then(|info| info.server_info.clone());
        identity.map(|identity| identity.name).unwrap_or_default()
    }

    pub fn instructions(&self) -> String {
        self.peer.peer_info().and_then(|info| info.instructions.clone()).unwrap_or_default()
    }

    pub fn capabilities(&self) -> ServerCapabilities {
        self.peer.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default()
    }

    /// Asks the server for its tools.
    pub async fn list_tools(&self) -> Result<Vec<Tool>, ServiceError> {
        let tools = self.peer.list_all_tools().await?;
        self.tools.lock().clone_from(&tools);
        Ok(tools)
    }

    /// The tools that it last listed.
    pub fn known_tools(&self) -> Vec<starter::Tool> {
        self.tools.lock().iter().map(described).collect()
    }

    /// The tool `name`. The server is asked again if it has not listed that, or has said that its tools have changed.
    pub async fn tool(&self, name: &str) -> Result<Option<starter::Tool>, ServiceError> {
        let known = || self.tools.lock().iter().find(|tool| tool.name == name).map(described);
        if !self.relay.have_tools_changed.swap(false, Ordering::Relaxed)
            && let Some(tool) = known()
        {
            return Ok(Some(tool));
        }
        self.list_tools().await?;
        Ok(known())
    }

    /// Sends the tool's name and arguments, and nothing else of what the agent sent.
    pub async fn call(&self, call: &Call) -> Result<CallToolResult, ServiceError> {
        let request = CallToolRequestParams::new(call.tool().to_owned()).with_arguments(call.arguments().clone());
        if self.relay.allowed.sampling {
            // A server may ask for a sample by answering the call, which is then sent again with the sample.
            self.connection.read().await.call_tool(request).await
        } else {
            self.peer.call_tool(request).await
        }
    }

    pub async fn close(&self) {
        let _ = tokio::time::timeout(STOP_TIME, async { self.connection.write().await.close().await }).await;
    }
}

fn described(tool: &Tool) -> starter::Tool {
    starter::Tool {
        name: tool.name.to_string(),
        declared: Declared::of_schema(&tool.input_schema),
        is_read_only: tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true)),
    }
}

async fn open(
    target: &Target,
    relay: &Relay,
    lifecycle: ClientLifecycleMode,
) -> Result<Connection, Box<dyn std::error::Error>> {
    let relay = relay.clone();
    match target {
        Target::Command { words, folder } => {
            let (program, arguments) = words.split_first().ok_or("there is no command")?;
            let mut command = tokio::process::Command::new(program);
            command.args(arguments).current_dir(folder.as_deref().unwrap_or(Path::new(".")));
            // These name the referee's token and the agent's key, neither of which a tool should have.
            for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("COUNTERSIGN_"))
            {
                command.env_remove(name);
            }
            let process = TokioChildProcess::new(command).map_err(|error| format!("{}: {error}", program.display()))?;
            Ok(relay.serve_with_lifecycle(process, lifecycle).await?)
        }
        Target::Url { url, token } => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            config.auth_header.clone_from(token);
            let transport = StreamableHttpClientTransport::with_client(http_client(url)?, config);
            Ok(relay.serve_with_lifecycle(transport, lifecycle).await?)
        }
    }
}

/// The MCP library takes no other HTTP client than this, so it is set up here as `transport` sets up the usual one.
fn http_client(url: &str) -> Result<reqwest::Client, Box<dyn std::error::Error>> {
    transport::install_tls_provider();
    // A connection that is used again can stall on an answer that was not read to its end.
    let mut builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0);
    if transport::is_this_machine(reqwest::Url::parse(url)?.host_str().unwrap_or_default()) {
        builder = builder.no_proxy();
    }
    Ok(builder.retry(reqwest::retry::never()).build()?)
}
