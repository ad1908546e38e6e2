//! Tool calls, in the two wire formats.

use serde_json::{Value, json};

use crate::Api;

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
    id: String,
    /// The tool, which may not exist.
    pub name: String,
    /// Its input, unchecked; empty if it was not a JSON object.
    pub input: Value,
}

impl Call {
    /// The call with these parts of an answer, if it names a tool.
    fn read(id: &Value, name: &Value, input: &Value) -> Option<Self> {
        // OpenAI's format holds the input as JSON text in a string.
        let input = match input {
            Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
            other => other.clone(),
        };
        Some(Self {
            id: id.as_str().unwrap_or("call").into(),
            name: name.as_str()?.into(),
            input: if input.is_object() { input } else { json!({}) },
        })
    }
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

    /// Two messages: the model's earlier reply, and what it was told in return.
    fn exchange(self, text: &str, call: Option<&Call>, told: &str) -> [Value; 2] {
        match (self, call) {
            (_, None) => {
                // Servers may refuse an empty message.
                let said = if text.trim().is_empty() { "…" } else { text.trim() };
                [json!({"role": "assistant", "content": said}), json!({"role": "user", "content": told})]
            }
            (Self::OpenAi, Some(Call { id, name, input })) => [
                json!({"role": "assistant", "content": "", "tool_calls": [
                    {"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}},
                ]}),
                json!({"role": "tool", "tool_call_id": id, "content": told}),
            ],
            (Self::Anthropic, Some(Call { id, name, input })) => [
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": told}]}),
            ],
        }
    }

    /// The reply in `answer`, unless the answer is not in this format.
    pub(crate) fn reply(self, answer: &Value) -> Option<Reply> {
        let call = match self {
            Self::OpenAi => {
                let first = &answer["choices"][0].get("message")?["tool_calls"][0];
                Call::read(&first["id"], &first["function"]["name"], &first["function"]["arguments"])
            }
            Self::Anthropic => {
                let first = answer["content"].as_array()?.iter().find(|block| block["type"] == "tool_use");
                first.and_then(|block| Call::read(&block["id"], &block["name"], &block["input"]))
            }
        };
        Some(Reply { text: self.text(answer).unwrap_or_default(), call })
    }
}
