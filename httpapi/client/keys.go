package client

import (
	"context"

	"github.com/marketplace-index/marketplace-index/cache"
)

// Keys returns the keys of all the index's lists, for [Client.Sync].
func (c *Client) Keys(ctx context.Context, db *cache.DB) (keys []string, err error) {
	err = c.withRoot(ctx, db, func(root *fetchedRoot) error {
		for _, list := range root.Lists {
			keys = append(keys, list.Key)
		}
		return nil
	})
	return keys, err
}
