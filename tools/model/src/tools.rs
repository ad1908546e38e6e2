//! Tool calls, in the two wire formats.

use serde_json::{Value, json};

use crate::Api;

/// What a model is told of each call after the first in one reply.
const IGNORED: &str = "Only your first call was carried out.";

/// A function that a model may call.
#[derive(Clone, Debug)]
pub struct Tool {
    /// What it is called by.
    pub name: String,
    /// What it does.
    pub description: String,
    /// A JSON Schema of its input.
    pub input_schema: Value,
}

/// A model's call of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The whole message that made it. That goes back as it came, since a server may demand the thoughts and their
    /// signatures in it.
    message: Value,
    /// The id of each call in that message. This one's comes first.
    ids: Vec<Value>,
    /// The tool, which may not exist.
    pub name: String,
    /// Its input, unchecked; empty if it was not a JSON object.
    pub input: Value,
}

impl Call {
    /// The first call in a model's `message`, if it has one that names a tool.
    pub(crate) fn first_in(api: Api, message: &Value) -> Option<Self> {
        match api {
            Api::OpenAi => Self::in_chat_message(message),
            Api::Anthropic => {
                let calls: Vec<&Value> =
                    message["content"].as_array()?.iter().filter(|block| block["type"] == "tool_use").collect();
                Some(Self {
                    message: json!({"role": "assistant", "content": message["content"]}),
                    ids: calls.iter().map(|call| call["id"].clone()).collect(),
                    name: calls.first()?["name"].as_str()?.into(),
                    input: input_of(&calls.first()?["input"]),
                })
            }
        }
    }

    /// Small servers leave parts of a message out, or give input that is not JSON, and then refuse to take that back.
    fn in_chat_message(message: &Value) -> Option<Self> {
        let function = &message["tool_calls"][0]["function"];
        let mut members = message.as_object()?.clone();
        members.retain(|_, value| !value.is_null());
        members.insert("role".into(), "assistant".into());
        members.entry("content").or_insert("".into());
        let mut ids = Vec::new();
        for call in members.get_mut("tool_calls")?.as_array_mut()? {
            let call = call.as_object_mut()?;
            ids.push(call.entry("id").or_insert(format!("call{}", ids.len()).into()).clone());
            call.entry("type").or_insert("function".into());
            let arguments = call.get_mut("function")?.as_object_mut()?.entry("arguments").or_insert(Value::Null);
            *arguments = input_of(arguments).to_string().into();
        }
        let name = function["name"].as_str()?.into();
        Some(Self { message: members.into(), ids, name, input: input_of(&function["arguments"]) })
    }
}

/// A call's input as an object. OpenAI's format holds it as JSON text in a string.
fn input_of(given: &Value) -> Value {
    let input = given.as_str().map_or_else(|| given.clone(), |text| serde_json::from_str(text).unwrap_or_default());
    if input.is_object() { input } else { json!({}) }
}

/// What a model that has tools answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// What it said, if anything.
    pub text: String,
    /// Its first call, if it made any.
    pub call: Option<Call>,
}

impl Api {
    /// Adds tools to a request, and the earlier replies, each with what it was told.
    /// With `forces_call`, the model must call one of the tools.
    pub(crate) fn add_tools(self, request: &mut Value, tools: &[Tool], earlier: &[(Reply, String)], forces_call: bool) {
        if !tools.is_empty() {
            request["tools"] = tools.iter().map(|tool| self.describe(tool)).collect();
            if forces_call {
                request["tool_choice"] = match self {
                    Self::OpenAi => json!("required"),
                    Self::Anthropic => json!({"type": "any"}),
                };
            }
        }
        let Some(messages) = request["messages"].as_array_mut() else { return };
        for (reply, told) in earlier {
            // A request without tools must not hold calls of them either.
            let call = if tools.is_empty() { None } else { reply.call.as_ref() };
            messages.extend(self.exchange(&reply.text, call, told));
        }
    }

    fn describe(self, Tool { name, description, input_schema }: &Tool) -> Value {
        match self {
            Self::OpenAi => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": input_schema}})
            }
            Self::Anthropic => json!({"name": name, "description": description, "input_schema": input_schema}),
        }
    }

    /// The messages for the model's earlier reply, and for what it was told in return.
    fn exchange(self, text: &str, call: Option<&Call>, told: &str) -> Vec<Value> {
        let Some(Call { message, ids, .. }) = call else {
            // Servers may refuse an empty message.
            let said = if text.trim().is_empty() { "…" } else { text.trim() };
            return vec![json!({"role": "assistant", "content": said}), json!({"role": "user", "content": told})];
        };
        let results = ids.iter().zip([told].into_iter().chain(std::iter::repeat(IGNORED)));
        let mut messages = vec![message.clone()];
        match self {
            Self::OpenAi => {
                messages
                    .extend(results.map(|(id, result)| json!({"role": "tool", "tool_call_id": id, "content": result})));
            }
            Self::Anthropic => {
                let blocks =
                    results.map(|(id, result)| json!({"type": "tool_result", "tool_use_id": id, "content": result}));
                messages.push(json!({"role": "user", "content": blocks.collect::<Value>()}));
            }
        }
        messages
    }
}
