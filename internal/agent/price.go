package agent

import "cmp"

// DefaultPrice is the key in Spec.Prices for every model that has none of its own.
const DefaultPrice = "default"

// Price is what a model costs, in dollars for a million tokens.
type Price struct {
	Input, Output float64
	// CacheRead and CacheWrite are nil to cost what Input does.
	CacheRead, CacheWrite *float64
}

func (p Price) of(u Usage) float64 {
	const million = 1e6
	return (p.Input*float64(u.Input) + p.Output*float64(u.Output) +
		*cmp.Or(p.CacheRead, &p.Input)*float64(u.CacheRead) +
		*cmp.Or(p.CacheWrite, &p.Input)*float64(u.CacheWrite)) / million
}

// price returns the user's price for the first of the models that has one.
func (a *Agent) price(models ...string) (Price, bool) {
	for _, model := range append(models, DefaultPrice) {
		if p, ok := a.prices[model]; ok {
			return p, true
		}
	}
	return Price{}, false
}

// cost returns what a run with the model asked for came to, or nil if that is
// unknown. The user's prices count before the CLI's own estimate.
func (a *Agent) cost(asked string, r Result) *float64 {
	if p, ok := a.price(asked, r.Model); ok && r.Usage.Tokens() > 0 {
		return new(p.of(r.Usage))
	}
	if a.profile.provider != nil {
		return nil // Claude Code prices another provider's tokens as if they were Anthropic's
	}
	return r.Usage.CostUSD
}

// ReportsCost reports whether every finished run with a model, as returned by
// Model, has a Usage.CostUSD.
func (a *Agent) ReportsCost(model string) bool {
	_, priced := a.price(model)
	return priced && a.ReportsTokens() || formats[a.profile.format].cost && a.profile.provider == nil
}
