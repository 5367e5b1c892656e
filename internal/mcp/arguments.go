package mcp

import (
	"context"
	"encoding/json"
	"strconv"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tidyArguments corrects the slips whose meaning is plain, such as a number in
// quotes, so that a model need not call again.
func tidyArguments(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		var args map[string]any
		call, ok := req.(*sdk.CallToolRequest)
		if !ok || call.Params == nil || json.Unmarshal(call.Params.Arguments, &args) != nil || args == nil {
			return next(ctx, method, req)
		}
		delete(args, "wait_for_previous") // Gemini CLI adds it to every tool, for its own use
		for name, value := range args {
			text, _ := value.(string)
			number, isNumber := value.(float64)
			isCount := name == "k" || name == "page"
			switch n, err := strconv.Atoi(text); {
			case value == nil, value == "" && name != "text":
				delete(args, name)
			case err == nil && isCount:
				args[name] = n
			case isNumber && !isCount: // a hash or an id may be all digits
				args[name] = strconv.FormatFloat(number, 'f', -1, 64)
			}
		}
		var err error
		if call.Params.Arguments, err = json.Marshal(args); err != nil {
			return nil, err
		}
		return next(ctx, method, req)
	}
}
