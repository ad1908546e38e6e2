-- Prepares a new connection, and gives the settings that decide whether the server can be used.
SELECT
    -- `local` does not wait for a standby, and `remote_write` does not wait for its disk, so both are raised. Setting
    -- even the same value keeps a reload of the server's configuration from changing it.
    set_config('synchronous_commit', CASE
        WHEN current_setting('synchronous_commit') IN ('local', 'remote_write') THEN 'on'
        ELSE current_setting('synchronous_commit')
    END, false) AS synchronous_commit,
    current_setting('fsync') AS fsync,
    pg_is_in_recovery() AS is_standby,
    -- With no process to send them anything, the server does not wait for the standbys that it names.
    current_setting('synchronous_standby_names') <> '' AND current_setting('max_wal_senders') = '0' AS skips_standbys,
    -- A warning is the only sign that a wait for the standbys was cancelled.
    set_config('client_min_messages', 'warning', false),
    -- Every query has its index, and a plan made while a table is small must not be kept once it is large.
    set_config('enable_seqscan', 'off', false),
    set_config('jit', 'off', false),
    set_config('default_transaction_isolation', 'read committed', false)
