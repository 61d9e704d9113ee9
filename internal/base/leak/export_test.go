package leak

// LimitWork lets a test reach the limit without seconds of work.
func (f *Finder) LimitWork(bytes int) { f.maxWork = bytes }
