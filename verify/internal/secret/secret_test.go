package secret

import (
	"slices"
	"testing"
	"unicode/utf8"
)

const token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0"

var masked = map[string]string{
	"use " + token + " here":             "use ************************ here",
	"https://me:pw@host/x":               "https://*****@host/x",
	"https://me:p@w@host/x":              "https://******@host/x",
	"https://host/?api_key=abc&page=2":   "https://host/?api_key=***&page=2",
	"run --token abc --port 1":           "run --token *** --port 1",
	`["--password", "пароль"]`:           `["--password", "******"]`,
	`"clientSecret": "a b\"c", "x": "y"`: `"clientSecret": "******", "x": "y"`,
	"-H 'Authorization: Bearer abc'":     "-H 'Authorization: Bearer ***'",
	"curl -u me:abc https://host":        "curl -u me:*** https://host",
	"run -u https://host":                "run -u https://host",
	"DB_PASSWORD=abc run":                "DB_PASSWORD=*** run",
	"Authorization: Bearer ${TOKEN}":     "Authorization: Bearer ${TOKEN}",
	"ssh://git@host/x":                   "ssh://git@host/x",
	`"keywords": ["tokens", "@a/b"]`:     `"keywords": ["tokens", "@a/b"]`,
	"sk-learn-hyperparameter-tool":       "sk-learn-hyperparameter-tool",
}

func TestMask(t *testing.T) {
	for text, want := range masked {
		if got := Mask(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMaskArgs(t *testing.T) {
	got := MaskArgs([]string{"--api-key", "abc", "--token-file", "t.txt", "--secret", "${S}", "--token=abc"})
	if want := []string{"--api-key", "***", "--token-file", "t.txt", "--secret", "${S}", "--token=***"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestIsLiteral(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"ANY", token}: true, {"Authorization", "Bearer 9f8e7d6c5b4a3"}: true, {"DB_PASSWORD", "correct4horse"}: true,
		{"API_KEY", "${API_KEY_123456}"}: false, {"API_KEY", "your-key-here-123"}: false, {"MAX_TOKENS", "4096"}: false,
		{"TOKEN_URL", "https://h.test/v2/token"}: false, {"MODEL", "large-2024-08-06"}: false,
	} {
		if IsLiteral(pair[0], pair[1]) != want {
			t.Errorf("%q: want %t", pair, want)
		}
	}
}

func FuzzMaskKeepsColumns(f *testing.F) {
	for text := range masked {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Mask(text); utf8.RuneCountInString(got) != utf8.RuneCountInString(text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
