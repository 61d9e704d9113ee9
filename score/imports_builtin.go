package score

// The modules that come with each language, in any current version.
const (
	pythonBuiltin = `abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii
bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall
compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm
decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch
fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http
idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma
mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath
nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform
plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri
random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site
smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string
stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap
this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types typing
unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc
zipapp zipfile zipimport zlib zoneinfo __future__ __main__ _thread`

	nodeBuiltin = `assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
stream string_decoder timers tls trace_events tty url util v8 vm wasi worker_threads zlib`

	rubyBuiltin = `base64 benchmark bigdecimal cgi csv date delegate digest english erb etc fileutils find forwardable io
ipaddr json logger matrix monitor net objspace observer open-uri open3 openssl optparse ostruct pathname pp prime pstore
psych rbconfig resolv ripper rubygems securerandom set shellwords singleton socket stringio strscan tempfile thread time
timeout tmpdir tsort uri weakref yaml zlib`

	rustBuiltin = `std core alloc proc_macro test crate self super bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16
u32 u64 u128 usize clippy rustfmt`

	perlBuiltin = `autodie base bigint bytes constant diagnostics feature fields integer lib locale open overload parent
strict subs threads utf8 vars version warnings carp cwd data::dumper digest::md5 digest::sha encode exporter fcntl
file::basename file::copy file::find file::path file::spec file::temp findbin getopt::long getopt::std http::tiny
io::file io::handle io::socket json::pp list::util mime::base64 posix scalar::util socket storable test::more
time::hires time::local time::piece`

	rakuBuiltin = `experimental fatal lib monkey monkey-typing nativecall strict test`
)
