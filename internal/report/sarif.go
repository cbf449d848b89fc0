package report

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	home        = "https://github.com/marketplace-index/marketplace-index"
)

// SARIF is a SARIF 2.1.0 log.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name           string      `json:"name"`
	Version        string      `json:"version,omitempty"`
	InformationURI string      `json:"informationUri"`
	Rules          []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Short   sarifText `json:"shortDescription"`
	Full    sarifText `json:"fullDescription"`
	Help    sarifText `json:"help"`
	HelpURI string    `json:"helpUri"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID        string            `json:"ruleId"`
	RuleIndex     int               `json:"ruleIndex"`
	Level         verify.Severity   `json:"level"`
	Message       sarifText         `json:"message"`
	Locations     []sarifLocation   `json:"locations"`
	Fingerprints  map[string]string `json:"partialFingerprints"`
	BaselineState string            `json:"baselineState,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF returns the report for code scanning, as made by this version of the program.
// It keeps the findings known from the base, or a scanner would take them for repaired.
func (r *Report) SARIF(version string) SARIF {
	rules, locate := rule.All(), r.placer()
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "marketplace-index", Version: version, InformationURI: home, Rules: sarifRules(rules)}
	add := func(findings []Finding, state string) {
		for _, f := range findings {
			at, message := locate(f)
			result := sarifResultOf(f, at, message)
			result.RuleIndex, result.BaselineState = slices.IndexFunc(rules, func(r *rule.Rule) bool { return r.ID == f.Rule }), state
			run.Results = append(run.Results, result)
		}
	}
	if r.Base == nil {
		add(r.Findings, "")
	} else {
		add(r.Findings, "new")
		add(r.Base.Known, "unchanged")
	}
	return SARIF{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}
}

func sarifRules(rules []*rule.Rule) []sarifRule {
	described := make([]sarifRule, len(rules))
	for i, r := range rules {
		described[i] = sarifRule{
			ID: r.ID, Short: sarifText{r.Title}, Full: sarifText{r.Explanation}, Help: sarifText{r.Remedy},
			HelpURI: home + "/blob/HEAD/docs/rules.md#" + r.ID,
		}
	}
	return described
}

func sarifResultOf(f Finding, at place, message string) sarifResult {
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: cmp.Or(at.file, ".")}).String()
	location.Physical.Artifact.Base = "%SRCROOT%"
	// GitHub wants a line even for a whole file.
	location.Physical.Region.Line, location.Physical.Region.Column = max(at.line, 1), at.column
	// In a message, [text](target) would be a link.
	text := strings.ReplaceAll(strings.Join(append([]string{message}, advice(f.Finding)...), "\n"), "](", "] (")
	return sarifResult{
		RuleID: f.Rule, Level: f.Severity, Message: sarifText{text}, Locations: []sarifLocation{location},
		Fingerprints: map[string]string{"marketplaceIndex/v1": f.Fingerprint},
	}
}
