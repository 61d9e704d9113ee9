package history

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/quintain/quintain/internal/base/text"
)

var (
	ink, muted, grid  = color.Gray{0x20}, color.Gray{0x66}, color.Gray{0xe2}
	red, blue, violet = color.RGBA{0xc8, 0x55, 0x3d, 0xff}, color.RGBA{0x2f, 0x6f, 0xb0, 0xff}, color.RGBA{0x6b, 0x5b, 0x95, 0xff}
)

type bar struct {
	Metric
	fill color.Color
}

type canvas struct {
	*image.RGBA
	small, large font.Face
}

// The size of one of the four panels, and of the heading above them.
const panelWidth, panelHeight, heading = 620, 400, 90

func drawCharts(r *Run) ([]byte, error) {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	c := canvas{RGBA: image.NewRGBA(image.Rect(0, 0, 2*panelWidth, heading+2*panelHeight))}
	for size, face := range map[float64]*font.Face{15: &c.small, 21: &c.large} {
		if *face, err = opentype.NewFace(typeface, &opentype.FaceOptions{Size: size, DPI: 72}); err != nil {
			return nil, err
		}
	}
	c.fill(c.Bounds(), color.White)
	c.text(c.large, ink, panelWidth, 40, 0.5, "Arena run "+text.Line(r.Name, 80))
	if !r.Comparable() {
		c.text(c.small, muted, panelWidth, 66, 0.5, NotComparable)
	}
	metrics := r.Metrics()
	of := func(name string, fill color.Color) bar {
		return bar{metrics[slices.IndexFunc(metrics, func(m Metric) bool { return m.Name == name })], fill}
	}
	c.panel(0, 0, "Scores", of("Attack score", red), of("Defense score", blue))
	c.panel(1, 0, "Attack coverage", of("Findings", red), of("Unique cells", red))
	c.panel(0, 1, "Defense issues", of("Breaches", blue), of("False positives", blue))
	c.panel(1, 1, "Final score", of("Final score", violet), of("Strict score", violet))
	var out bytes.Buffer
	err = png.Encode(&out, c.RGBA)
	return out.Bytes(), err
}

func (c canvas) fill(area image.Rectangle, with color.Color) {
	draw.Draw(c.RGBA, area, image.NewUniform(with), image.Point{}, draw.Src)
}

// text writes on the baseline y. With align 0 it starts at x, and with 1 it ends there.
func (c canvas) text(face font.Face, with color.Color, x, y int, align float64, text string) {
	d := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(with), Face: face}
	d.Dot = fixed.P(x-int(align*float64(d.MeasureString(text).Round())), y)
	d.DrawString(text)
}

// axis returns a round step, and how many of them reach top.
func axis(top float64) (step float64, ticks int) {
	top = min(max(top, 1), 1e15)
	step = math.Pow(10, math.Floor(math.Log10(top/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if top <= 5*step*factor {
			step *= factor
			break
		}
	}
	step = max(step, 1)
	return step, int(math.Ceil(top / step))
}

func (c canvas) panel(column, row int, title string, bars ...bar) {
	plot := image.Rect(80, 66, panelWidth-40, panelHeight-56).Add(image.Pt(column*panelWidth, heading+row*panelHeight))
	c.text(c.large, ink, plot.Min.X, plot.Min.Y-36, 0, title)
	top, measured := 0.0, false
	for _, b := range bars {
		if b.Value != nil {
			top, measured = max(top, *b.Value), true
		}
	}
	if !measured {
		c.fill(plot, color.Gray{0xf5})
		c.text(c.small, muted, plot.Min.X+plot.Dx()/2, plot.Min.Y+plot.Dy()/2, 0.5, "Not evaluated")
		return
	}
	step, ticks := axis(top)
	level := func(v float64) int {
		return plot.Max.Y - int(math.Ceil(min(max(v/(step*float64(ticks)), 0), 1)*float64(plot.Dy())))
	}
	for i := range ticks + 1 {
		y := level(step * float64(i))
		c.fill(image.Rect(plot.Min.X, y, plot.Max.X, y+1), grid)
		c.text(c.small, muted, plot.Min.X-10, y+5, 1, fmt.Sprintf("%.0f", step*float64(i)))
	}
	for i, b := range bars {
		x, y := plot.Min.X+plot.Dx()*(2*i+1)/(2*len(bars)), plot.Max.Y
		if b.Value != nil {
			y = level(*b.Value)
			c.fill(image.Rect(x-60, y, x+60, plot.Max.Y), b.fill)
		}
		c.text(c.small, ink, x, y-7, 0.5, b.String())
		c.text(c.small, ink, x, plot.Max.Y+24, 0.5, b.Name)
	}
}
