package remediate

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SaveEpisode implements episode.Writer.
func (r *Remediator) SaveEpisode(ctx context.Context, episode *unstructured.Unstructured) error {
	if episode.GetResourceVersion() == "" {
		return r.client.Create(ctx, episode)
	}
	return r.client.Put(ctx, episode)
}

// DeleteEpisode implements episode.Writer.
func (r *Remediator) DeleteEpisode(ctx context.Context, episode *unstructured.Unstructured) error {
	return r.client.Delete(ctx, episode)
}
