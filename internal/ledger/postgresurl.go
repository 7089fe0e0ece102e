package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const postgresTLSAdvice = "add sslrootcert=FILE to the URL with the authority of its certificate (and sslmode=verify-ca if that has " +
	"another name), or on a network that you trust add sslmode=require (any certificate) or sslmode=disable (no TLS)"

// libpqOnly are the options of libpq that pgx lacks. It would send them to the server as settings.
var libpqOnly = strings.Fields(`hostaddr keepalives keepalives_idle keepalives_interval keepalives_count load_balance_hosts
	fallback_application_name requirepeer gssencmode gsslib gssdelegation requiressl sslcompression sslcrl sslcrldir sslkeylogfile
	ssl_min_protocol_version ssl_max_protocol_version scram_client_key scram_server_key
	oauth_issuer oauth_client_id oauth_client_secret oauth_scope`)

func postgresSource(u *url.URL) (source, error) {
	options := u.Query()
	if i := slices.IndexFunc(libpqOnly, options.Has); i >= 0 {
		return source{}, fmt.Errorf("--database: the option %s is libpq's, and Doorbuster's driver lacks it; remove it", libpqOnly[i])
	}
	config, err := postgresConfig(u)
	if err != nil {
		return source{}, err
	}
	var tlsAdvice string
	if options.Get("sslmode") == "" && !staysOnThisMachine(config) {
		tlsAdvice = postgresTLSAdvice
		addOption(u, "sslmode=verify-full")
		if config, err = postgresConfig(u); err != nil {
			return source{}, err
		}
	}
	connector := newPostgresConnector(config)
	if options.Has("default_query_exec_mode") {
		connector = stdlib.GetConnector(*config)
	}
	return source{
		dialect:   postgresDialect,
		name:      fmt.Sprintf("PostgreSQL at %s:%d/%s", config.Host, config.Port, config.Database),
		open:      func() *sql.DB { return sql.OpenDB(connector) },
		tlsAdvice: tlsAdvice,
	}, nil
}

// addOption leaves the other options as they were typed, since libpq and net/url escape differently.
func addOption(u *url.URL, option string) {
	u.RawQuery = strings.TrimPrefix(strings.TrimSuffix(u.RawQuery, "&")+"&"+option, "&")
}

func postgresConfig(u *url.URL) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(u.String()) // with any @ of the password escaped, as pgx splits at the first
	if invalid, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		invalid.ConnString = "--database" // the URL may have a password that pgx does not recognise
	}
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectLimit
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "doorbuster"
	}
	severalHosts := slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.Host != config.Host || f.Port != config.Port })
	if severalHosts && config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, nil
}

func staysOnThisMachine(config *pgx.ConnConfig) bool {
	remote := func(host string) bool {
		network, _ := pgconn.NetworkAddress(host, config.Port)
		return network != "unix" && !isLoopback(host)
	}
	return !remote(config.Host) && !slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return remote(f.Host) })
}

// postgresRefusedTLS reports a server without TLS. pgx gives that error no type or value.
func postgresRefusedTLS(err error) bool {
	return strings.Contains(err.Error(), "server refused TLS connection")
}
