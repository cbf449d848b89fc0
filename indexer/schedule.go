package indexer

import (
	"context"
	"log/slog"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/source"
)

// Run refreshes the lists now, and again after each interval, until ctx ends.
func (c *Crawler) Run(ctx context.Context, sources []source.Source, every time.Duration, log *slog.Logger) {
	for {
		outcomes, err := c.Refresh(ctx, sources)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			log.Error("refresh failed", "error", err)
		}
		for _, outcome := range outcomes {
			if outcome.Err != nil {
				log.Warn("list not refreshed", "source", outcome.Source.String(), "error", source.Redact(outcome.Err.Error()))
			}
		}
		log.Info("refreshed", "lists", len(outcomes))
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
	}
}
