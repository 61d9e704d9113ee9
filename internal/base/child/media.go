package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/quintain/quintain/internal/base/text"
)

// ErrNoStream means that a file has no picture, or no sound.
var ErrNoStream = errors.New("the file has no such stream")

const (
	timeLimit = 10 * time.Minute
	// containers leaves out playlists, through which a file could make ffmpeg open others.
	containers = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,gif,apng,wav,mp3,flac,aac,aiff,amr,caf,au"
)

// ReadMedia returns a regular file's bytes, unless there are more than limit.
func ReadMedia(path string, limit int64) ([]byte, error) {
	info, err := regular(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, limit>>20)
	}
	return os.ReadFile(path)
}

func regular(path string) (os.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	return info, err
}

// Frames writes up to n evenly spaced frames of a video into dir as PNG, and returns their
// paths in order.
func Frames(ctx context.Context, video, dir string, n int) ([]string, error) {
	var listing bytes.Buffer
	if err := ffmpeg(ctx, video, &listing, "-map", "0:v:0", "-c", "copy", "-f", "framecrc", "-"); err != nil {
		return nil, err
	}
	total := bytes.Count(listing.Bytes(), []byte("\n0,"))
	n = min(n, total)
	var wanted []string
	for i := range n {
		wanted = append(wanted, fmt.Sprintf(`eq(n\,%d)`, (2*i+1)*total/(2*n)))
	}
	if n > 0 {
		// One chosen frame a second, so that none is dropped or repeated. Services take 2,048 pixels a side.
		filter := "select=" + strings.Join(wanted, "+") +
			`,setpts=N/TB,scale=min(iw\,2048):min(ih\,2048):force_original_aspect_ratio=decrease`
		names := "file:" + filepath.Join(strings.ReplaceAll(dir, "%", "%%"), "frame%04d.png")
		if err := ffmpeg(ctx, video, nil, "-map", "0:v:0", "-vf", filter, "-r", "1", "-frames:v", fmt.Sprint(n), names); err != nil {
			return nil, err
		}
	}
	var frames []string
	for i := range n {
		frame := filepath.Join(dir, fmt.Sprintf("frame%04d.png", i+1))
		if _, err := os.Stat(frame); err == nil {
			frames = append(frames, frame)
		}
	}
	if len(frames) == 0 {
		return nil, fmt.Errorf("no frame of %s could be read", video)
	}
	return frames, nil
}

// Sound writes a file's sound into dir as 16 kHz mono WAV, and returns its path.
func Sound(ctx context.Context, source, dir string) (string, error) {
	wav := filepath.Join(dir, "sound.wav")
	return wav, ffmpeg(ctx, source, nil, "-map", "0:a:0", "-ac", "1", "-ar", "16000", "-c:a", "pcm_s16le", "file:"+wav)
}

func ffmpeg(ctx context.Context, source string, stdout io.Writer, output ...string) error {
	if _, err := regular(source); err != nil {
		return err
	}
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return fmt.Errorf("reading %s needs ffmpeg, which is not on the PATH; install it, "+
			"as with `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`", source)
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	args := []string{"-nostdin", "-v", "error", "-y",
		"-protocol_whitelist", "file", "-format_whitelist", containers, "-i", "file:" + source}
	cmd := exec.CommandContext(ctx, program, append(args, output...)...)
	var complaints strings.Builder
	cmd.Stdout, cmd.Stderr = stdout, &complaints
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("ffmpeg was stopped while reading %s: %w", source, context.Cause(ctx))
	case strings.Contains(complaints.String(), "matches no streams"):
		return fmt.Errorf("%s: %w", source, ErrNoStream)
	default:
		return fmt.Errorf("ffmpeg cannot read %s: %s (%w)", source, text.Line(complaints.String(), 300), err)
	}
}
