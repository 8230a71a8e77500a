/** A database server that a plan can start. */
export interface Engine {
  /** The name of its service, and so the start of the variables that hold its address. */
  name: string
  title: string
  isSql: boolean
  /** Matches its images, the schemes of its URLs and the names that frameworks give it. */
  names: RegExp
  /** Matches the libraries that talk to it, in a list of dependencies. */
  drivers: RegExp
  /** Matches the start of the variables that are its own. */
  prefix: RegExp
  scheme: string
  port: number
  /** Variables that keep its own client from another server. */
  env?: Record<string, string>
  /** Who the tests log in as, where the project lets a variable say so. */
  login?: { user: string; password: string }
  /** The first that is installed is taken. */
  servers: { program: string; start(user: string): string }[]
  /** Leaves these databases, empty. */
  reset(databases: string[], user: string, password: string): string[]
  install: string
}

const mysqlOptions = '--no-defaults --datadir=$DATA/db'
const mysqlAddress = '--socket=$DATA/socket --bind-address=127.0.0.1 --port=$PORT'
const redisOptions = '--bind 127.0.0.1 --port $PORT --dir $DATA'

export const engines: Engine[] = [
  {
    name: 'postgres',
    title: 'PostgreSQL',
    isSql: true,
    names: /postg(res|is)|pgvector|timescale|pgsql/i,
    drivers:
      /psycopg|asyncpg|pg8000|["'](pg|pg-promise|postgres)["']|jackc\/pgx|lib\/pq|driver\/postgres|org\.postgresql|tokio-postgres|pdo_pgsql/i,
    prefix: /^(POSTGRES(QL)?|PG)$/,
    scheme: 'postgresql',
    port: 5432,
    login: { user: 'postgres', password: 'postgres' },
    servers: [
      {
        program: 'initdb',
        start: (user) => `initdb -D $DATA -U ${user} -A trust -E UTF8 --no-sync && postgres -D $DATA -k $DATA -F`,
      },
    ],
    reset: (databases) => databases.map((name) => `dropdb --if-exists --force ${name} && createdb ${name}`),
    install: '`sudo apt install postgresql` or `brew install postgresql`',
  },
  {
    name: 'mysql',
    title: 'MySQL',
    isSql: true,
    names: /mysql|mariadb|trilogy/i,
    drivers: /mysql|mariadb|trilogy/i,
    prefix: /^(MYSQL|MARIADB)$/,
    scheme: 'mysql',
    port: 3306,
    // Its client takes MYSQL_HOST, which the service sets, and would pair that with the usual port.
    env: { MYSQL_TCP_PORT: '$MYSQL_PORT' },
    login: { user: 'app', password: 'mysql' },
    servers: [
      {
        program: 'mariadb-install-db',
        start: () =>
          `mariadb-install-db ${mysqlOptions} --auth-root-authentication-method=normal --skip-test-db && PATH=$PATH:/usr/sbin mariadbd ${mysqlOptions} ${mysqlAddress} --user=$(id -un)`,
      },
      {
        program: 'mysqld',
        start: () =>
          `mysqld ${mysqlOptions} --initialize-insecure && mysqld ${mysqlOptions} ${mysqlAddress} --mysqlx=OFF --user=$(id -un)`,
      },
    ],
    reset(databases, user, password) {
      const emptied = databases.map(
        (name) => `drop database if exists \\\`${name}\\\`; create database \\\`${name}\\\``,
      )
      const login = `create user if not exists '${user}' identified by '${password}'; grant all on *.* to '${user}'`
      return [
        `mysql --no-defaults -h localhost --protocol=socket -S $DATA/socket -u root -e "${[...emptied, login].join('; ')}"`,
      ]
    },
    install: '`sudo apt install mariadb-server` or `brew install mysql`',
  },
  {
    name: 'mongo',
    title: 'MongoDB',
    isSql: false,
    names: /mongo(?!-express)/i,
    drivers: /mongoose|mongodb|pymongo|mongoid|mongo-driver|\b(motor|beanie)\b/i,
    prefix: /^MONGO(DB)?$/,
    scheme: 'mongodb',
    port: 27017,
    servers: [
      { program: 'mongod', start: () => 'mongod --dbpath $DATA --bind_ip 127.0.0.1 --port $PORT --nounixsocket' },
    ],
    // Its shell is a separate download, so it is started anew instead.
    reset: () => [],
    install: 'the MongoDB Community Server, so that `mongod` is on PATH',
  },
  {
    name: 'redis',
    title: 'Redis',
    isSql: false,
    names: /redis|valkey/i,
    drivers: /redis|valkey|sidekiq|bullmq/i,
    prefix: /^(REDIS|VALKEY)$/,
    scheme: 'redis',
    port: 6379,
    servers: ['redis-server', 'valkey-server'].map((program) => ({
      program,
      start: () => `${program} ${redisOptions} --save ''`,
    })),
    // It starts as fast as it could be emptied.
    reset: () => [],
    install: '`sudo apt install redis-server` or `brew install redis`',
  },
]

export function engineNamed(text: string): Engine | undefined {
  return engines.find(({ names }) => names.test(text))
}

/** The engine that a value is the address of. */
export function engineOfUrl(value: string): Engine | undefined {
  return engineNamed(/^(?:jdbc:)?([\w+]+):\/\//.exec(value)?.[1] ?? (value.includes('@tcp(') ? 'mysql' : ''))
}
