package analyzer

import "github.com/unstick/unstick/internal/finding"

// Prediction is a cause that shows in a manifest, before anything runs.
type Prediction struct {
	Cause finding.Cause
	// Certain means that it will get stuck, and not only may.
	Certain      bool
	Summary, Fix string
	Container    string
	// Field is the path of the field at fault: below the container if one is named, or else below the object.
	Field []string
	// InitContainers is the order that would cure the cause.
	InitContainers []string
}

// Doubt says why a certain prediction may not come true after all.
func (p *Prediction) Doubt(why string) {
	if p.Certain {
		p.Certain, p.Summary = false, p.Summary+"; "+why
	}
}
