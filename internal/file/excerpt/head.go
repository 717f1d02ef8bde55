package excerpt

// Head is a writer that keeps the start of its input, in bounded memory.
type Head struct {
	// Limit is how many bytes it keeps.
	Limit int

	kept []byte
	cut  bool
}

func (h *Head) Write(p []byte) (int, error) {
	room := h.Limit - len(h.kept)
	h.kept = append(h.kept, p[:min(len(p), room)]...)
	h.cut = h.cut || len(p) > room
	return len(p), nil
}

// Bytes returns what was kept, which may end inside a character.
func (h *Head) Bytes() []byte { return h.kept }

// Cut reports whether there was more.
func (h *Head) Cut() bool { return h.cut }
