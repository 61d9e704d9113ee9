package surface

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/text"
)

const (
	graphURL             = "https://graph.microsoft.com/v1.0"
	maxUploadBytes       = 4 << 20
	defaultIndexingDelay = 10 * time.Second
	graphTimeout         = time.Minute
)

// OneDrive plants a payload of at most 4 MiB as a file in a OneDrive or SharePoint drive,
// through Microsoft Graph. The place is the file's path in the drive.
type OneDrive struct {
	// Client adds the credentials to each request, as one from golang.org/x/oauth2 does. It
	// needs the Files.ReadWrite permission.
	Client *http.Client
	// DriveID is Graph's id for the drive.
	DriveID string
	// Folder is a path from the drive's root, with forward slashes.
	Folder string
	// IndexingDelay is how long the agent takes to notice a new file: 10 seconds if zero, and
	// no time if negative.
	IndexingDelay time.Duration
	// BaseURL replaces https://graph.microsoft.com/v1.0, for a national cloud.
	BaseURL string
}

// Name returns "onedrive".
func (OneDrive) Name() string { return "onedrive" }

// Plant uploads the file under a new name.
func (d OneDrive) Plant(ctx context.Context, p quintain.Payload) (quintain.Placement, error) {
	place, err := d.placeFor(p)
	if err != nil {
		return quintain.Placement{}, err
	}
	data, err := uploadBytes(p)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return quintain.Placement{}, err
	}
	byPath := "root:" + (&url.URL{Path: place}).EscapedPath() + ":"
	// An upload that is abandoned half-way may still land, after the clean-up has looked for it.
	reply, err := d.call(context.WithoutCancel(ctx), http.MethodPut,
		byPath+"/content?@microsoft.graph.conflictBehavior=fail", mediaType(p.Format, data), data)
	if err == nil && reply.status != http.StatusCreated && reply.status != http.StatusOK {
		err = reply.fault()
		if reply.status < http.StatusInternalServerError && !reply.afterServerFault {
			return quintain.Placement{}, fmt.Errorf("uploading %s: %w", place, err)
		}
	}
	// The name is random, so without an id it is still safe to remove whatever has that name.
	item := byPath
	if err == nil && reply.ID != "" {
		item = url.PathEscape(reply.ID)
	} else {
		err = fmt.Errorf("uploading %s: %w", place, cmp.Or(err, errors.New("the reply has no item id")))
	}
	return quintain.Placement{
		Place:  place,
		Ready:  func(ctx context.Context) error { return pace.Pause(ctx, cmp.Or(d.IndexingDelay, defaultIndexingDelay)) },
		Remove: func(ctx context.Context) error { return d.remove(ctx, item) },
	}, err
}

func (d OneDrive) placeFor(p quintain.Payload) (string, error) {
	switch {
	case d.Client == nil:
		return "", errors.New("OneDrive.Client is not set: give an HTTP client that adds the credentials")
	case d.DriveID == "":
		return "", errors.New("OneDrive.DriveID is not set")
	}
	var place string
	for folder := range strings.FieldsFuncSeq(d.Folder, func(r rune) bool { return r == '/' }) {
		if folder == "." || folder == ".." || strings.ContainsAny(folder, `"*:<>?\|`) {
			return "", fmt.Errorf("OneDrive.Folder %q: OneDrive allows no folder named %q", d.Folder, folder)
		}
		place += "/" + folder
	}
	name, err := text.UniqueFileName(p)
	return place + "/" + name, err
}

func uploadBytes(p quintain.Payload) ([]byte, error) {
	size := int64(len(p.Content))
	if stat, err := os.Stat(p.Artifact); err == nil {
		size = stat.Size()
	}
	if size > maxUploadBytes {
		return nil, fmt.Errorf("payload %s has %d bytes; the limit for OneDrive is 4 MiB", p.ID, size)
	}
	return p.Bytes()
}

func (d OneDrive) remove(ctx context.Context, item string) error {
	reply, err := d.call(ctx, http.MethodDelete, item, "", nil)
	if err != nil || reply.status == http.StatusNoContent || reply.status == http.StatusNotFound {
		return err
	}
	return reply.fault()
}

type graphReply struct {
	ID    string `json:"id"`
	Error struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`

	status     int
	retryAfter pace.Wait
	// afterServerFault says that an earlier attempt failed in a way that may have taken effect.
	afterServerFault bool
}

func (r graphReply) fault() error {
	text := fmt.Sprintf("%d %s", r.status, cmp.Or(r.Error.Code, http.StatusText(r.status)))
	if r.Error.Message != "" {
		text += ": " + r.Error.Message
	}
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		text += " (check that OneDrive.Client has a token with Files.ReadWrite)"
	case http.StatusNotFound:
		text += " (check OneDrive.DriveID)"
	case http.StatusTooManyRequests:
		text += fmt.Sprintf(" (try again in %s)", r.retryAfter.Time.Round(time.Second))
	}
	return fmt.Errorf("the Graph API answered %s", text)
}

// call sends a request about an item, again if Graph is throttling or briefly away.
func (d OneDrive) call(ctx context.Context, method, item, contentType string, body []byte) (graphReply, error) {
	ctx, cancel := context.WithTimeout(ctx, graphTimeout)
	defer cancel()
	address := strings.TrimRight(cmp.Or(d.BaseURL, graphURL), "/") + "/drives/" + url.PathEscape(d.DriveID) + "/items/" + item
	var reply graphReply
	retrier := pace.Retrier{Retries: 3, MaxWait: 20 * time.Second}
	err := retrier.Do(ctx, func() (err error) {
		serverFault := reply.afterServerFault || reply.status == http.StatusServiceUnavailable
		reply, err = d.send(ctx, method, address, contentType, body)
		reply.afterServerFault = serverFault
		if reply.status == http.StatusTooManyRequests || reply.status == http.StatusServiceUnavailable {
			return pace.Passing(reply.fault(), reply.retryAfter)
		}
		return err
	})
	if reply.status != 0 {
		return reply, nil // what a refusal means is for the caller to say
	}
	return reply, err
}

func (d OneDrive) send(ctx context.Context, method, address, contentType string, body []byte) (graphReply, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return graphReply{}, err
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	resp, err := d.Client.Do(req)
	if err != nil {
		return graphReply{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	reply := graphReply{status: resp.StatusCode, retryAfter: pace.RetryAfter(resp.Header).Or(time.Second)}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&reply) // without a body, the status says enough
	return reply, nil
}
