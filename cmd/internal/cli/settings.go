package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// Settings fills flags that were not typed from the environment, then from the config file.
type Settings struct {
	program string
	keys    []string
	file    string
}

// NewSettings gives root a --config flag and applies the settings before any command runs.
// Only the named keys count: a stray variable must never stand in for --trust or --force.
func NewSettings(root *cobra.Command, keys ...string) *Settings {
	s := &Settings{program: root.Name(), keys: keys}
	root.PersistentFlags().StringVar(&s.file, "config", "", "settings `file` (default ~/.config/"+s.program+"/config.yaml)")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return s.apply(cmd.Flags()) }
	return s
}

func (s *Settings) apply(flags *pflag.FlagSet) error {
	values, err := s.Read()
	if err != nil {
		return err
	}
	for _, key := range s.keys {
		flag := flags.Lookup(key)
		if flag == nil || flag.Changed || !values.IsSet(key) {
			continue
		}
		for _, value := range valuesOf(flag, values) {
			if err := flag.Value.Set(value); err != nil {
				return fmt.Errorf("the setting %s (or %s): %w", key, s.variable(key), err)
			}
		}
	}
	return s.expandHome(flags)
}

// expandHome does what no shell has done for a config file, a unit or --flag=~/path.
func (s *Settings) expandHome(flags *pflag.FlagSet) error {
	for _, key := range s.keys {
		flag := flags.Lookup(key)
		if flag == nil || !strings.HasPrefix(flag.Value.String(), "~/") {
			continue
		}
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		if err := flag.Value.Set(home + flag.Value.String()[1:]); err != nil {
			return err
		}
	}
	return nil
}

func valuesOf(flag *pflag.Flag, values *viper.Viper) []string {
	if _, isList := flag.Value.(pflag.SliceValue); isList {
		return values.GetStringSlice(flag.Name)
	}
	return []string{values.GetString(flag.Name)}
}

func (s *Settings) variable(key string) string {
	return strings.ToUpper(strings.ReplaceAll(s.program+"_"+key, "-", "_"))
}

// Read loads the environment and the config file as they are now.
func (s *Settings) Read() (*viper.Viper, error) {
	values := viper.New()
	values.SetConfigType("yaml")
	for _, key := range s.keys {
		values.MustBindEnv(key, s.variable(key))
	}
	chosen := cmp.Or(s.file, os.Getenv(s.variable("config")))
	path := cmp.Or(chosen, s.defaultFile())
	text, err := durable.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) && chosen == "" {
		return values, nil
	}
	if err != nil {
		return nil, err
	}
	if err := values.ReadConfig(bytes.NewReader(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, key := range values.AllKeys() {
		if !slices.Contains(s.keys, key) {
			return nil, fmt.Errorf("%s: unknown setting %q; the settings are %s", path, key, strings.Join(s.keys, ", "))
		}
	}
	return values, nil
}

func (s *Settings) defaultFile() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, s.program, "config.yaml")
}

// AllowHostFlag adds --allow-host, the owner's exception to the guard on private addresses.
func AllowHostFlag(flags *pflag.FlagSet, hosts *[]string) {
	flags.StringSliceVar(hosts, "allow-host", nil, "let lists name this private `host`[:port]")
}
