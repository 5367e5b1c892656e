// Package openrpc describes the protocol as an OpenRPC document, made from
// the Go types that the daemon encodes.
package openrpc

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"aforesaid/rpc"
)

type object = map[string]any

// Document describes methods and notifications.
func Document(version string, signatures []rpc.Signature) (map[string]any, error) {
	methods := []object{}
	for _, s := range signatures {
		method, err := describe(s)
		if err != nil {
			return nil, fmt.Errorf("describe %s: %w", s.Name, err)
		}
		methods = append(methods, method)
	}
	return object{
		"openrpc": "1.3.2",
		"info":    object{"title": "aforesaid", "version": version, "description": "A local memory for coding agents."},
		"methods": methods,
	}, nil
}

func describe(s rpc.Signature) (object, error) {
	params, err := schemaOf(s.Params)
	if err != nil {
		return nil, err
	}
	descriptors := []object{}
	for _, required := range []bool{true, false} { // the order that OpenRPC demands
		for _, name := range params.PropertyOrder {
			if slices.Contains(params.Required, name) == required {
				descriptors = append(descriptors, object{"name": name, "required": required, "schema": params.Properties[name]})
			}
		}
	}
	method := object{"name": s.Name, "summary": summaries[s.Name], "paramStructure": "by-name", "params": descriptors}
	if s.Result == nil {
		return method, nil
	}
	result, err := schemaOf(s.Result)
	method["result"] = object{"name": "result", "schema": result}
	return method, err
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"},
	}})
	if err == nil {
		allowNewFields(schema)
	}
	return schema, err
}

// allowNewFields keeps a client that validates working when a later version adds one.
func allowNewFields(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	allowNewFields(s.Items)
	for _, property := range s.Properties {
		allowNewFields(property)
	}
}
