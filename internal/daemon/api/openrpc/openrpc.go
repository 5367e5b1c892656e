// Package openrpc describes the protocol as an OpenRPC document, made from
// the Go types that the daemon encodes.
package openrpc

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"aforesaid/rpc"
)

// A Method is the document's entry for a method, or with no Result for a notification.
type Method struct {
	Name           string       `json:"name"`
	Summary        string       `json:"summary"`
	ParamStructure string       `json:"paramStructure"`
	ParamsTitle    string       `json:"x-params-title"`
	Params         []Descriptor `json:"params"`
	Result         *Descriptor  `json:"result,omitempty"`
}

// A Descriptor is one parameter, or a result.
type Descriptor struct {
	Name     string             `json:"name"`
	Required bool               `json:"required"`
	Schema   *jsonschema.Schema `json:"schema"`
}

// Document describes methods and notifications.
func Document(version string, signatures []rpc.Signature) (map[string]any, error) {
	methods, err := Describe(signatures)
	return map[string]any{
		"openrpc": "1.3.2",
		"info":    map[string]string{"title": "aforesaid", "version": version, "description": "A local memory for coding agents."},
		"methods": methods,
	}, err
}

// Describe returns the document's entries.
func Describe(signatures []rpc.Signature) (methods []Method, err error) {
	for _, s := range signatures {
		params, err := schemaOf(s.Params)
		if err != nil {
			return nil, fmt.Errorf("describe the params of %s: %w", s.Name, err)
		}
		method := Method{Name: s.Name, Summary: s.Summary(), ParamStructure: "by-name", ParamsTitle: params.Title, Params: []Descriptor{}}
		for _, required := range []bool{true, false} { // the order that OpenRPC demands
			for _, name := range params.PropertyOrder {
				if slices.Contains(params.Required, name) == required {
					method.Params = append(method.Params, Descriptor{name, required, params.Properties[name]})
				}
			}
		}
		if s.Result != nil {
			result, err := schemaOf(s.Result)
			if err != nil {
				return nil, fmt.Errorf("describe the result of %s: %w", s.Name, err)
			}
			method.Result = &Descriptor{"result", true, result}
		}
		methods = append(methods, method)
	}
	return methods, nil
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"},
	}})
	if err == nil {
		adjust(schema, t)
	}
	return schema, err
}

// adjust gives each struct's schema its Go name as a title, and lets it have other
// fields, so that a client that validates keeps working when a later version adds one.
func adjust(schema *jsonschema.Schema, t reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		adjust(schema, t.Elem())
	case t.Kind() == reflect.Slice:
		adjust(schema.Items, t.Elem())
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		schema.Title = t.Name()
		schema.AdditionalProperties = nil
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := schema.Properties[name]; property != nil {
				adjust(property, field.Type)
			}
		}
	}
}
