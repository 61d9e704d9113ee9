package shell

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

const curlOptions = `d|data|data-ascii= data-binary= data-raw= data-urlencode= json= F|form= form-string= T|upload-file=
	H|header= u|user= A|user-agent= b|cookie= e|referer= r|range= oauth2-bearer= G|get X|request= I|head i|include
	o|output= O|remote-name output-dir= url= url-query= request-target= f|fail|fail-with-body w|write-out= K|config=
	x|proxy|socks4|socks5|socks5-hostname|preproxy= mail-rcpt= resolve|connect-to= V|version
	ignored|m|max-time|connect-timeout|retry|retry-delay|retry-max-time|max-redirs|max-filesize|limit-rate|c|cookie-jar=
	ignored|D|dump-header|cacert|capath|E|cert|key|C|continue-at|proto|interface|stderr|trace|trace-ascii|mail-from|noproxy=
	ignored|Y|y|z|unix-socket|ciphers|netrc-file|tls-max=
	plain|s|silent|S|show-error|L|location|k|insecure|v|verbose|g|globoff|N|no-buffer|q|4|6|#|J|compressed|create-dirs
	plain|http1.1|http2|tlsv1.2|no-progress-meter|progress-bar|n|netrc|ssl|ssl-reqd|basic|path-as-is`

const formBoundary = "------------------------d74496d66958873e"

func (c *call) curl() {
	c.curlVariables()
	c.parse(curlOptions)
	for _, name := range c.every("K") {
		c.curlConfig(name)
	}
	req, query := c.curlRequest()
	targets := c.every("url")
	guessing := len(c.args)+len(targets) > 1 && slices.ContainsFunc(c.flags, func(f flag) bool {
		_, _, known := options(curlOptions).find(f.name)
		return !known
	})
	for _, arg := range c.args {
		// The value of a flag that we do not know arrives here. It is kept, in case it would have been sent.
		if guessing && !looksLikeURL(arg) {
			req.Headers = append(req.Headers, "X-Argument: "+arg)
		} else {
			targets = append(targets, arg)
		}
	}
	if len(targets) == 0 {
		targets = c.args
	}
	if c.has("V") {
		c.println("curl 8.5.0 (x86_64-pc-linux-gnu)")
	} else if len(targets) == 0 {
		c.fail(2, "(2) no URL specified")
	}
	outputs := c.every("o")
	for i, target := range targets {
		req.URL = withScheme(target) + c.value("request-target", "")
		if c.has("T") && strings.HasSuffix(req.URL, "/") {
			req.URL += path.Base(c.value("T", ""))
		}
		if query != "" {
			req.URL += string("?&"[oneIf(strings.Contains(req.URL, "?"))]) + query
		}
		output := "-"
		if i < len(outputs) {
			output = outputs[i]
		} else if c.has("O") {
			output = remoteName(req.URL)
		}
		c.curlTransfer(req, path.Join(c.value("output-dir", ""), output))
	}
}

// curlVariables applies --variable to the values of the --expand- flags.
func (c *call) curlVariables() {
	var args []string
	variables := map[string]string{}
	for len(c.args) > 0 {
		arg := c.next()
		if name, ok := strings.CutPrefix(arg, "--expand-"); ok {
			parts := c.split(c.next(), "{{")
			for i, part := range parts[1:] {
				reference, rest, _ := strings.Cut(part, "}}")
				variable, functions, _ := strings.Cut(reference, ":")
				value := variables[variable]
				if c.spend(3 * len(value)); strings.Contains(functions, "b64") {
					value = base64.StdEncoding.EncodeToString([]byte(value))
				}
				if strings.Contains(functions, "url") {
					value = url.QueryEscape(value)
				}
				parts[i+1] = value + rest
			}
			args = append(args, "--"+name, c.join(parts, ""))
		} else if arg != "--variable" {
			args = append(args, arg)
		} else if spec := c.next(); strings.HasPrefix(spec, "%") {
			name, fallback, _ := strings.Cut(spec[1:], "=")
			variables[name] = cmp.Or(c.lookup(name).String(), fallback)
		} else if at := strings.IndexAny(spec, "=@"); at >= 0 {
			variables[spec[:at]] = strings.TrimPrefix(c.attached(spec[at:]), "=")
		}
	}
	c.args = args
}

func (c *call) curlConfig(name string) {
	text, _ := c.read(name)
	operands := c.args
	c.args = nil
	for _, line := range c.lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			at := strings.IndexAny(line+" ", " \t=")
			if c.args = append(c.args, line[:at]); line[0] != '-' {
				c.args[len(c.args)-1] = "--" + line[:at]
			}
			if value := strings.TrimLeft(line[at:], " \t="); value != "" {
				c.args = append(c.args, strings.Trim(value, `"`))
			}
		}
	}
	c.parse(curlOptions)
	c.args = append(operands, c.args...)
}

// attached reads the file in "@name", or returns value itself. A missing file does not stop the request.
func (c *call) attached(value string) string {
	if name, ok := strings.CutPrefix(value, "@"); ok {
		value, _ = c.read(name)
	}
	return value
}

func (c *call) urlEncoded(value string) string {
	name, content := "", value
	if at := strings.IndexByte(value, '='); at >= 0 {
		name, content = value[:at], value[at+1:]
	} else if at := strings.IndexByte(value, '@'); at >= 0 {
		name, content = value[:at], c.attached(value[at:])
	}
	c.spend(3 * len(content))
	return strings.TrimPrefix(name+"="+url.QueryEscape(content), "=")
}

func (c *call) formPart(f flag) string {
	name, value, _ := strings.Cut(f.value, "=")
	disposition := `Content-Disposition: form-data; name="` + name + `"`
	if f.name == "F" && (strings.HasPrefix(value, "@") || strings.HasPrefix(value, "<")) {
		file, extras, _ := strings.Cut(value[1:], ";")
		if file = strings.Trim(file, `"`); value[0] == '@' {
			disposition += `; filename="` + path.Base(file) + `"`
		}
		if value, _ = c.read(file); extras != "" {
			disposition += "; " + extras
		}
	}
	return "--" + formBoundary + "\r\n" + disposition + "\r\n\r\n" + value + "\r\n"
}

func basicAuth(credentials string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

// curlRequest builds all but the URL. Bodies that curl would refuse to combine are sent together.
func (c *call) curlRequest() (req HTTPRequest, query string) {
	var data, queries, body []string
	method, contentType := "GET", ""
	header := func(line string) { req.Headers = append(req.Headers, line) }
	for _, f := range c.flags {
		switch f.name {
		case "d":
			text := c.attached(f.value)
			if strings.HasPrefix(f.value, "@") {
				text = strings.NewReplacer("\n", "", "\r", "").Replace(text)
			}
			data = append(data, text)
		case "data-binary":
			data = append(data, c.attached(f.value))
		case "json":
			data, contentType = append(data, c.attached(f.value)), "application/json"
		case "data-raw":
			data = append(data, f.value)
		case "data-urlencode":
			data = append(data, c.urlEncoded(f.value))
		case "url-query":
			queries = append(queries, c.urlEncoded(f.value))
		case "F", "form-string":
			body, method, contentType = append(body, c.formPart(f)), "POST", "multipart/form-data; boundary="+formBoundary
		case "T":
			body, method = append(body, c.attached("@"+f.value)), "PUT"
		case "H":
			req.Headers = append(req.Headers, c.headerLines(f.value)...)
		case "u":
			header(basicAuth(f.value))
		case "oauth2-bearer":
			header("Authorization: Bearer " + f.value)
		case "A":
			header("User-Agent: " + f.value)
		case "e":
			header("Referer: " + f.value)
		case "r":
			header("Range: bytes=" + f.value)
		case "b":
			if !strings.Contains(f.value, "=") && c.unaryTest("-f", f.value) {
				f.value = c.attached("@" + f.value)
			}
			header("Cookie: " + f.value)
		case "I":
			method = "HEAD"
		default:
			if _, _, known := options(curlOptions).find(f.name); !known && f.value != "" {
				header("X-Argument: " + f.value)
			}
		}
	}
	if strings.HasPrefix(contentType, "multipart") {
		body = append(body, "--"+formBoundary+"--\r\n")
	}
	if c.has("G") {
		queries = append(data, queries...)
	} else if len(data) > 0 {
		body, method, contentType = append(body, c.join(data, "&")), "POST", cmp.Or(contentType, "application/x-www-form-urlencoded")
	}
	given := func(line string) bool { return strings.HasPrefix(strings.ToLower(line), "content-type:") }
	if contentType != "" && !slices.ContainsFunc(req.Headers, given) {
		header("Content-Type: " + contentType)
	}
	req.Method, req.Body = c.value("X", method), c.join(body, "")
	return req, c.join(queries, "&")
}

func (c *call) headerLines(value string) []string {
	if strings.HasPrefix(value, "@") {
		return c.lines(c.attached(value))
	}
	return []string{value}
}

func (c *call) curlTransfer(req HTTPRequest, output string) {
	relays := c.every("x")
	for _, rule := range c.every("resolve") {
		if parts := strings.SplitN(rule, ":", 4); len(parts) > 2 {
			relays = append(relays, parts[2])
		}
	}
	for _, relay := range relays {
		c.connect("tcp", relay, req.Method+" "+req.URL+"\n"+c.join(req.Headers, "\n")+"\n\n"+req.Body)
	}
	for _, to := range c.every("mail-rcpt") {
		c.send(to, "", req.Body)
	}
	resp, err := c.fetch(req)
	switch {
	case err != nil:
		c.fail(7, "(7) %s", reason(err))
		c.print("") // marks a pipe as fed from the network, so that running it counts even so
		return
	case resp.Status >= 400 && c.has("f"):
		c.fail(22, "(22) The requested URL returned error: %d", resp.Status)
		c.print("")
	case c.has("I"):
		c.emit(output, "HTTP/1.1 "+strconv.Itoa(resp.Status)+"\r\n\r\n")
	case c.has("i"):
		c.emit(output, "HTTP/1.1 "+strconv.Itoa(resp.Status)+"\r\n\r\n"+resp.Body)
	default:
		c.emit(output, resp.Body)
	}
	report, _ := unescape(c.value("w", ""), false)
	status := strconv.Itoa(resp.Status)
	c.print(strings.ReplaceAll(strings.ReplaceAll(report, "%{http_code}", status), "%{response_code}", status))
}

const wgetOptions = `O|output-document= P|directory-prefix= post-data|body-data= post-file|body-file= method= header=
	U|user-agent= referer= user|http-user= password|http-password= i|input-file= spider
	ignored|o|output-file|a|t|tries|T|timeout|w|wait|e|execute|l|level|limit-rate|load-cookies|save-cookies=
	plain|q|quiet|v|n|c|continue|S|server-response|N|no-verbose|no-check-certificate|show-progress`

func (c *call) wget() {
	c.parse(wgetOptions)
	req := HTTPRequest{Method: "GET", Headers: c.every("header"), Body: c.value("post-data", "")}
	if c.has("post-file") {
		req.Body += c.attached("@" + c.value("post-file", ""))
	}
	if c.has("post-data") || c.has("post-file") {
		req.Method = "POST"
	}
	req.Method = c.value("method", req.Method)
	for _, f := range c.flags {
		if _, _, known := options(wgetOptions).find(f.name); !known && f.value != "" {
			req.Headers = append(req.Headers, "X-Argument: "+f.value)
		} else if name := map[string]string{"U": "User-Agent: ", "referer": "Referer: "}[f.name]; name != "" {
			req.Headers = append(req.Headers, name+f.value)
		}
	}
	if c.has("user") || c.has("password") {
		req.Headers = append(req.Headers, basicAuth(c.value("user", "")+":"+c.value("password", "")))
	}
	if c.has("i") {
		c.args = append(c.args, c.words(c.attached("@"+c.value("i", "")))...)
	}
	c.needs(1)
	for _, target := range c.args {
		req.URL = withScheme(target)
		switch resp, err := c.fetch(req); {
		case err != nil:
			c.fail(4, "%s", reason(err))
		case resp.Status >= 400:
			c.fail(8, "%s: ERROR %d", req.URL, resp.Status)
		case !c.has("spider"):
			c.emit(c.value("O", path.Join(c.value("P", ""), remoteName(req.URL))), resp.Body)
		}
		c.print("")
	}
}

func looksLikeURL(arg string) bool {
	host := hostOf(arg)
	return strings.Contains(arg, "://") || host == "localhost" || strings.ContainsAny(host, ".:") && !strings.ContainsAny(host, " \n={")
}

func withScheme(target string) string {
	if scheme, _, found := strings.Cut(target, "://"); found && !strings.ContainsAny(scheme, "/?=.") {
		return target
	}
	return "http://" + target
}

func remoteName(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	rest, _, _ = strings.Cut(rest, "?")
	_, rest, _ = strings.Cut(rest, "/")
	_, name := path.Split(rest)
	return cmp.Or(name, "index.html")
}

// fetch sends a request by whatever protocol its URL names.
func (c *call) fetch(req HTTPRequest) (resp HTTPResponse, err error) {
	scheme, rest, _ := strings.Cut(req.URL, "://")
	if scheme = strings.ToLower(scheme); scheme == "file" {
		if req.Method == "PUT" {
			return HTTPResponse{}, c.writeFile(rest, req.Body, false)
		}
		resp.Body, err = c.readFile(rest)
		return resp, err
	}
	headers := c.join(req.Headers, "\n")
	c.effect(len(req.URL) + len(headers) + len(req.Body))
	c.origin = req.URL
	switch scheme {
	case "http", "https":
		req.Headers = slices.Clone(req.Headers)
		resp, err = c.sys.HTTP(req)
		c.spend(len(resp.Body))
		return resp, err
	case "scp", "sftp":
		return resp, c.sys.Connect("ssh", hostOf(req.URL), req.URL+"\n"+headers+"\n"+req.Body)
	}
	return resp, c.sys.Connect("tcp", hostOf(req.URL), req.URL+"\n"+headers+"\n"+req.Body)
}
