package clients

import "strings"

// An api is the streaming form of one vendor's protocol.
type api struct {
	pathSuffix string
	// conversation is the request's field that holds the messages.
	conversation string
	stream       func(id string, r reply) []object
}

var apis = []api{
	{"/messages", "messages", anthropicEvents},
	{"/chat/completions", "messages", chatEvents},
	{"/responses", "input", responsesEvents},
	{":streamGenerateContent", "contents", geminiEvents},
}

func apiFor(path string) (api, bool) {
	for _, a := range apis {
		if strings.HasSuffix(path, a.pathSuffix) {
			return a, true
		}
	}
	return api{}, false
}

// isTurn tells the conversation from an agent's errands, such as naming the
// session, which offer no tools.
func isTurn(body object) bool {
	tools, _ := body["tools"].([]any)
	return len(tools) > 0
}

func anthropicEvents(id string, r reply) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": r.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(r.input)}, "tool_use"
	}
	usage := object{"input_tokens": 50, "output_tokens": 10}
	return []object{
		{"type": "message_start", "message": object{
			"type": "message", "id": "msg_" + id, "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesEvents(id string, r reply) []object {
	item := object{
		"type": "message", "id": "msg_" + id, "role": "assistant", "phase": "final_answer",
		"content": []object{{"type": "output_text", "text": r.text}},
	}
	if r.tool != "" {
		item = object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": r.tool, "arguments": encode(r.input)}
		if r.namespace != "" {
			item["namespace"] = r.namespace
		}
	}
	response := object{"id": "resp_" + id}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": response},
	}
}

func chatEvents(id string, r reply) []object {
	delta, finish := object{"role": "assistant", "content": r.text}, "stop"
	if r.tool != "" {
		call := object{"index": 0, "id": "call_" + id, "type": "function", "function": object{"name": r.tool, "arguments": encode(r.input)}}
		delta["tool_calls"], finish = []object{call}, "tool_calls"
	}
	return []object{
		{"id": id, "choices": []object{{"index": 0, "delta": delta}}},
		{"id": id, "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
	}
}

func geminiEvents(_ string, r reply) []object {
	part := object{"text": r.text}
	if r.tool != "" {
		part = object{"functionCall": object{"name": r.tool, "args": r.input}}
	}
	return []object{{"candidates": []object{{
		"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP",
	}}}}
}
