package config

import (
	"fmt"
	"math"

	"ralph/internal/agent"
)

var priceKeys = table[agent.Price]{
	field("input", func(p *agent.Price) *float64 { return &p.Input }, number, dollars).
		doc("required", "Dollars for a million input tokens. The MODEL `default` stands for every other."),
	field("output", func(p *agent.Price) *float64 { return &p.Output }, number, dollars).
		doc("required", "Dollars for a million output tokens, thinking included."),
	field("cache_read", func(p *agent.Price) **float64 { return &p.CacheRead }, optional(number), ifSet(dollars)).
		doc("`input`", "Dollars for a million tokens read from the cache."),
	field("cache_write", func(p *agent.Price) **float64 { return &p.CacheWrite }, optional(number), ifSet(dollars)).
		doc("`input`", "Dollars for a million tokens written to it."),
}

func dollars(n float64) error {
	if n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("%v is not a price; give the dollars for a million tokens", n)
	}
	return nil
}

// readPrices replaces what an earlier file said of each model.
func readPrices(s *agent.Spec, v value) error {
	const example = `write it like prices.default = { input = 1.25, output = 10 }, with a model's name in quotes`
	if s.Prices == nil {
		s.Prices = map[string]agent.Price{}
	}
	return v.each("a table with a price for each model", func(model string, entry value) error {
		if entry.entry("input").data == nil || entry.entry("output").data == nil {
			return entry.errorf("a price needs both input and output; %s", example)
		}
		var price agent.Price
		err := priceKeys.read(&price, entry)
		s.Prices[model] = price
		return err
	})
}
