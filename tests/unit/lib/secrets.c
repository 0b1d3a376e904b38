/* In these tables a tab separates arguments, and what must be masked stands between < and >. */
#include "common/run/secrets.h"
#include "common/sys/strbuf.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
/* Tokens are put together from parts, so that no scanner takes this file for a leak. */
#define RANDOM "Zq7Lm2Xv9Rt4Kp8Wn3Bc6Hd1Fg5Js0Ya4Ue7"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const secrets[] = {
	"app\t--password=<hunter2>\t--port=80",
	"app\t--password\t<hunter2>\tfile",
	"app\t--password\t<two words>\tfile",
	"app\t--password=<two words, a=b; 'c'>\tfile",
	"app\t--password=<=hunter2>",
	"app\t--password\t<-dashed1>",
	"app\t--password=<1234>",
	"app\t--db-pass=<hunter2>\t--dbPass\t<hunter2>\t-passwd\t<hunter2>",
	"app\t--client-secret=</starts+like/a+path>\t--API_KEY=<hunter2>\t--password2=<hunter2>",
	"app\t--auth\tme:<hunter2>",
	"redis-server\t--requirepass\t<hunter2>\t--masterauth\t<hunter2>\t--port\t7",
	"redis-cli\tconfig\tset\trequirepass\t<hunter2>",
	"java\t-Dapi.token=<hunter2>\t-Djavax.net.ssl.keyStorePassword=<hunter2>\t-jar\ta.jar",
	"keytool\t-storepass\t<hunter2>",
	"env\tPGPASSWORD=<two words>\tMYSQL_PWD=<hunter2>\tAWS_SECRET_ACCESS_KEY=<a/b+c>\tpsql",
	"docker\trun\t-e\tGITHUB_TOKEN=<hunter2>\t--env=DB_PASS=<two words>\timage",
	"psql\tpostgres://me:<hunter2>@db:5432/shop",
	"app\t--url=amqp://me:<p@ss/w:rd>@mq/",
	"app\t--url=amqp://me:<12345>@mq/\tredis://:<hunter2>@cache\thttp://me@a.org:<hunter2>@proxy",
	"app\tme:<hunter2>@tcp(db:3306)/shop",
	"psql\thost=db password=<hunter2> user=me",
	"psql\thost=db password='<two words>' user=me",
	"psql\tpassword=<hunter2> user=me",
	"app\tServer=db;Uid=me;Pwd=<hunter2>;Database=shop",
	"mount\t-o\tuser=me,password=<hunter2>,uid=0",
	"curl\thttps://a.org/x?user=me&access_token=<hunter2>&page=2",
	"curl\t-H\tAuthorization: Bearer <hunter2>\t-H\tX-Api-Key: <hunter2>\t-H\tAccept: text/html",
	"curl\t-H\tauthorization:Basic <bWU6aHVudGVyMg==>\t-H\tCookie: <a=b; c=d>",
	"curl\t-d\t{\"user\":\"me\",\"password\":\"<two \\\"words>\",\"n\":1}",
	"curl\t-d\t{\"token\": \"<hunter2>\"}",
	"curl\t-u\tme:<hunter2>\t-sSu\tme:<hunter2>\t-ume:<hunter2>\t--user\tme:<hunter2>\thttp://a.org",
	"/usr/bin/mysql\t-uroot\t-p<hunter2>\tshop",
	"sudo\t-u\tme\tmysqldump\t-p<two words>\tshop",
	"redis-cli\t-h\tmysql\t-p\t6379\t-a\t<hunter2>\tping",
	"sshpass\t-p\t<hunter2>\tssh\t-p\t22\thost",
	"sshpass\t-p<hunter2>\tscp\t-p\tfile\thost:",
	"docker\tlogin\t-u\tme\t-p\t<hunter2>",
	"openssl\trsa\t-passin\tpass:<hunter2>",
	"psql\t-c\tALTER ROLE me PASSWORD '<it''s mine>' VALID UNTIL 'infinity'",
	"mysql\t-e\tCREATE USER me IDENTIFIED BY '<hunter2>'",
	"app\t<ghp_" RANDOM ">\t--with=<sk-" RANDOM ">\t<AKIA"
	"ZQ7LM2XV9RT4KP8W>",
	"git\tclone\thttps://<glpat-" RANDOM ">@a.org/x.git",
	"app\t<eyJ" RANDOM "." RANDOM "." RANDOM ">",
	"app\t-----BEGIN PRIVATE"
	" KEY-----<\n" RANDOM "\n>-----END PRIVATE KEY-----\tfile",
	"sh\t-c\tPGPASSWORD=<hunter2> psql -h db",
	"sh\t-c\texport TOKEN=<hunter2>; app --password <hunter2> -v && app --password='<two words>' file",
	"bash\t-lc\tapp --password \"<two words>\" --token=<two\\ words> | tee log",
	"sh\t-c\tmysql -p<hunter2> shop; mkdir -pv a",
	"sh\t-c\tmysql -p'<two words>' shop",
	"sh\t-c\tcurl -H 'Authorization: Bearer <hunter2>' -u 'me:<two words>' https://me:<hunter2>@a.org",
	"sh\t-c\tcurl -d \"{\\\"password\\\": \\\"<hunter2>\\\"}\" a.org",
	"sh\t-c\tapp --password=<a;b&c> file",
	"python3\t-c\tconnect(password = '<hunter2>', port=1)",
	"redis-cli\t-p\t7\tAUTH\t<hunter2>",
	"valkey-cli\tauth\tme\t<hunter2>",
	"sh\t-c\tredis-cli AUTH <hunter2>; redis-cli auth me '<two words>' | cat; redis-cli AUTH "
	"<hunter2>",
	"java\t-Durl=jdbc:oracle:thin:scott/<hunter2>@h:1521/x\tjdbc:oracle:oci:scott/\"<a@b c>\"@h",
	"sqlplus\t-s\tscott/<hunter2>@db\t@sql/report\tout/file",
	"sqlldr\tuserid=scott/<hunter2>\tcontrol=load/a.ctl",
	"sh\t-c\tsqlplus scott/<hunter2> && ls a/b",
	"etcdctl\t--user\troot:<hunter2>\t--user=root:<hunter2>\tget\ta:b",
	"smbclient\t-U\tme%<hunter2>\t-Ume%<hunter2>\t--user=me%<hunter2>\t//host/share",
	"curl\t-b\tsession=<hunter2>\t-sb\ta=<b; c=d>\thttps://x/y?sig=<hunter2>&se=2026",
	"curl\thttps://x/y?Expires=1&Signature=<hunter2>",
	"app\t--dsn\thttps://<S3cretabcdef0123>@sentry.example/1\thttps://<" RANDOM ">:<x-oauth>@a.org",
	"nginx: master process app --token <hunter2> -g x",
};

static const char *const harmless[] = {
	"app\t--max-tokens=100\t--max-tokens\t100\t--max_token=5\t--tokenizer=bpe\t--eos-token\tEND",
	"app\t--password-file=/path\t--password-file\tfile\t--token-ttl=60\t--secret-name=db",
	"app\t--password-stdin\tfile\t--passes=3\t--bypass=cache\t--compass\tnorth",
	"app\t--password\t--verbose\t--token\t-v\t--password",
	"app\t--password=\t--use-token=true\t--auth=trust\t--author=me:you",
	"psql\t--no-password\tshop",
	"ansible\t--ask-pass\tall",
	"make\t-p\t-a\tall",
	"mkdir\t-p\tmysql",
	"mysql\t-p\tshop\t-P3306",
	"redis-cli\t-p\t6379",
	"ssh\t-p\t22\tme@host",
	"sshpass\t-f\tfile\tssh\t-p\t22\thost",
	"curl\t-u\tme\thttp://a.org:8080/@scope/x?mail=me@a.org",
	"docker\trun\t-u\t1:1\t-p\t80:80\t-v\t/etc/passwd:/etc/passwd:ro\tacme/token:1.2",
	"skopeo\tinspect\tdocker://debian:stable@sha256:0123",
	"git\tclone\tssh://git@a.org:22/x\tgit@a.org:me/token.git",
	"gcc\t-I\t/usr/include/mysql\t-pthread\t-pipe\t-DHAVE_TOKEN=1\t-Rpass=inline\t-c\ttoken.c\t-o\ttoken",
	"ffmpeg\t-pass\t1\t-passlogfile\tlog",
	"sort\t--key=2,2n\t-k\t1",
	"env\tPWD=/home/me\tOLDPWD=/tmp\tTOKENIZERS_PARALLELISM=false\tPGPASSFILE=/x\tapp",
	"app\t--private-key\t/etc/key.pem\t--credentials=./login.json",
	"grep\tpassword\tfile\t**/*.c\t*****",
	"passwd\tme",
	"cargo\ttest\ttoken::parse",
	"app\thf_hub_download_with_a_rather_long_name.py\tsk-learn-is-not-the-name-of-the-package",
	"sh\t-c\tapp --password=$DB_PASSWORD --token \"$(cat file)\" https://me:${PASS}@a.org",
	"psql\t-c\tSELECT 1 ORDER BY 'a'",
	"postgres: me shop 127.0.0.1(5432) idle",
	"redis-cli\thget\tauth\tfield",
	"gh\tauth\tlogin",
	"sqlplus\t/\tas\tsysdba\t@sql/report",
	"java\tjdbc:oracle:thin:@h:1521/x\tjdbc:oracle:thin:@//h/x\tjdbc:oracle:thin:/@wallet",
	"rsync\tdir/file@2\thost:",
	"docker\trun\t--user\troot:root\timage",
	"smbclient\t-U\tme\t//host/a%20b",
	"curl\t-b\tcookies.txt\thttps://x/y?design=new&sigma=2",
	"app\t--sig=TERM\t--signature=file.asc\tsig=2.5",
	"git\tclone\thttps://administrator2024@a.org/x\thttps://JohnSmithDeveloper@a.org\thttp://" RANDOM
	".org:80/@x",
	"\t\t",
};

/* As heaptrack and the index of a pack hold them. */
static const char *const commands[] = {
	"app --password <hunter2> --token=<hunter2> file",
	"curl -H Authorization: Bearer <hunter2> a.org",
	"app '--password=<it'\\''s mine>' --token '<two words>' file",
	"sh -c 'app --password=<'\\''two words'\\''>'",
	"mysql -p<hunter2> shop",
};

static const char *const sources[] = {
	"API_KEY = \"<hunter2>\"  # ours",
	"db = connect(password='<hunter2>', port=1)",
	"db = connect(url=\"mysql://me:<hunter2>@db\")",
	"SECRET_KEY: str = \"<hunter2>\"",
	"token = b\"<hunter2>\" + r'<hunter2>'",
	"os.environ.get(\"DB_PASSWORD\", \"<hunter2>\")",
	"password = os.getenv(\"DB_PASSWORD\") or \"<secret>\"",
	"get(\"http://a.org\", auth = (\"<admin>\", \"<hunter2>\"))",
	"static const char password[] = \"<hunter2>\";",
	"db.setPassword(`<hunter2>`); // it's ours",
	"if (password.equals(\"<hunter2>\"))",
	"log(\"bad token\", \"parser\"); private_key = load(\"/etc/key.pem\")",
	"env[\"DB_PASSWORD\"] = \"<hunter2>\"",
	"#define KEY \"<ghp_" RANDOM ">\"",
	"token = next(tokens); parse(token=token, password=args.password)",
	"if (token == \"if\") token = \"(\"; case TOKEN: return x - token + 1;",
	"header = \"Bearer \" + token",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

struct example {
	char given[512], masked[512];
	size_t given_size, masked_size;
};

static struct example example_of(const char *row)
{
	struct example example = { 0 };
	bool is_secret = false;

	for (const char *at = row; *at; at++) {
		if (*at == '<' || *at == '>') {
			is_secret = *at == '<';
			for (int i = 0; is_secret && i < 3; i++)
				example.masked[example.masked_size++] = '*';
			continue;
		}
		example.given[example.given_size++] = (char)(*at == '\t' ? '\0' : *at);
		if (!is_secret)
			example.masked[example.masked_size++] = (char)(*at == '\t' ? '\0' : *at);
	}
	example.given_size++;
	example.masked_size++;
	return example;
}

static void expect_same(struct example *example)
{
	for (size_t i = 0; i + 1 < example->given_size; i++) {
		example->given[i] = (char)(example->given[i] ? example->given[i] : '\t');
		example->masked[i] = (char)(example->masked[i] ? example->masked[i] : '\t');
	}
	ck_assert_str_eq(example->given, example->masked);
}

static void check_arguments(const char *row)
{
	struct example example = example_of(row);
	size_t once = hl_mask_arguments(example.given, example.given_size);
	size_t twice = hl_mask_arguments(example.given, once);

	expect_same(&example);
	ck_assert_uint_eq(once, example.masked_size);
	ck_assert_uint_eq(twice, once);
}

START_TEST(a_secret_is_masked)
{
	check_arguments(secrets[_i]);
}
END_TEST

START_TEST(what_is_no_secret_stays)
{
	check_arguments(harmless[_i]);
}
END_TEST

START_TEST(a_joined_command_is_masked)
{
	struct example example = example_of(commands[_i]);

	hl_mask_command(example.given);
	expect_same(&example);
}
END_TEST

START_TEST(source_code_loses_only_literals)
{
	struct example example = example_of(sources[_i]);

	hl_mask_source(example.given);
	expect_same(&example);
}
END_TEST

/* A command may be cut anywhere. A sanitizer sees each step past the end of these blocks. */
START_TEST(a_cut_command_keeps_its_arguments)
{
	struct example example = example_of(secrets[_i]);

	for (size_t size = 1; size <= example.given_size; size++) {
		char *cut = calloc(1, size);
		int arguments = 0;
		memcpy(cut, example.given, size - 1);
		for (size_t i = 0; i < size; i++)
			arguments += !cut[i];
		for (size_t i = hl_mask_arguments(cut, size); i; i--)
			arguments -= !cut[i - 1];
		ck_assert_int_eq(arguments, 0);
		free(cut);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_secret_is_masked, 0, COUNT_OF(secrets));
	tcase_add_loop_test(tests, what_is_no_secret_stays, 0, COUNT_OF(harmless));
	tcase_add_loop_test(tests, a_joined_command_is_masked, 0, COUNT_OF(commands));
	tcase_add_loop_test(tests, source_code_loses_only_literals, 0, COUNT_OF(sources));
	tcase_add_loop_test(tests, a_cut_command_keeps_its_arguments, 0, COUNT_OF(secrets));
}
