# shellcheck shell=bash disable=SC2154,SC2034
# Made-up checkouts for tests/builds.sh, in the folder `repo`. Each has a driver in `drivers`, which uses our real build
# scripts but only writes the client's answer to the file $ANSWER. That answer is the word in $own, a dash, and the
# word in $shared, which belongs to a sibling that $manifest names. Both start as "one". A second sibling, with the
# word "other", can replace the first.

# put FILE LINE...
put() {
  mkdir -p "$(dirname "$1")"
  printf '%s\n' "${@:2}" >"$1"
}

export_driver() {
  client=$1
  "$rmqconform" export-driver "$client" drivers >/dev/null
}

small_go_client() {
  export_driver go-remoting
  own=repo/golang/word.go shared=repo/first/word.go manifest=repo/golang/go.mod
  rm drivers/go-remoting/*.go
  put drivers/go-remoting/main.go 'package main' 'import ("os"; client "github.com/apache/rocketmq-client-go/v2")' \
    'func main() { os.WriteFile(os.Getenv("ANSWER"), []byte(client.Answer()), 0o600) }'
  put $manifest 'module github.com/apache/rocketmq-client-go/v2' 'go 1.22' 'require example.com/words v1.0.0' \
    'replace (' '  example.com/words => ../first // our fork' ')'
  put repo/golang/client.go 'package client' 'import "example.com/words"' \
    'func Answer() string { return word + "-" + words.Word }'
  put $own 'package client' 'const word = "one"'
  put repo/first/go.mod 'module example.com/words'
  put $shared 'package words' 'const Word = "one"'
  copy_sibling
}

small_rust_client() {
  export_driver rust
  own=repo/client/src/word.rs shared=repo/first/src/lib.rs manifest=repo/client/Cargo.toml
  rm -r drivers/rust/src
  put drivers/rust/Cargo.toml '[package]' 'name = "rmqconform-rust"' 'edition = "2021"' '[dependencies]' \
    'rocketmq = { version = "=5.0.0" }'
  put drivers/rust/src/main.rs 'fn main() { std::fs::write(std::env::var("ANSWER").unwrap(), rocketmq::answer()).unwrap() }'
  put repo/Cargo.toml '[workspace]' 'members = ["client"]' 'resolver = "2"'
  put $manifest '[package]' 'name = "rocketmq"' 'version = "5.0.0"' 'edition = "2021"' '[dependencies]' \
    'words = { path = "../first" }'
  put repo/client/src/lib.rs 'mod word;' 'pub fn answer() -> String { format!("{}-{}", word::WORD, words::WORD) }'
  put $own 'pub const WORD: &str = "one";'
  put repo/first/Cargo.toml '[package]' 'name = "words"' 'edition = "2021"'
  put $shared 'pub const WORD: &str = "one";'
  copy_sibling
}

# put_module NAME ARTIFACT [XML]
put_module() {
  put "repo/$1/pom.xml" '<project><modelVersion>4.0.0</modelVersion>' \
    '<parent><groupId>org.apache.rocketmq</groupId><artifactId>all</artifactId><version>0.0.1-SNAPSHOT</version></parent>' \
    "<artifactId>$2</artifactId>${3:-}</project>"
}

# Both words are constants, which javac copies into the classes that use them. It asks for Java 6, as 4.9.8 does.
small_java_client() {
  export_driver java-remoting
  own=repo/client/src/main/java/c/Word.java shared=repo/first/src/main/java/w/Words.java manifest=repo/client/pom.xml
  rm drivers/{jvm,java-remoting}/src/*
  put drivers/jvm/src/Nothing.java 'class Nothing {}'
  put drivers/java-remoting/src/Main.java 'package rmqconform;' 'import java.nio.file.*;' \
    'class Main { public static void main(String[] arguments) throws Exception {' \
    '  Files.writeString(Path.of(System.getenv("ANSWER")), c.Client.answer()); } }'
  put repo/pom.xml '<project><modelVersion>4.0.0</modelVersion><groupId>org.apache.rocketmq</groupId>' \
    '<artifactId>all</artifactId><version>0.0.1-SNAPSHOT</version><packaging>pom</packaging>' \
    '<properties><maven.compiler.source>6</maven.compiler.source><maven.compiler.target>6</maven.compiler.target></properties>' \
    '<modules><module>client</module><module>first</module><module>second</module></modules></project>'
  put_module client rocketmq-client '<dependencies><dependency><groupId>org.apache.rocketmq</groupId>
    <artifactId>first</artifactId><version>0.0.1-SNAPSHOT</version></dependency></dependencies>'
  put repo/client/src/main/java/c/Client.java 'package c;' \
    'public class Client { public static String answer() { return Word.WORD + "-" + w.Words.WORD; } }'
  put $own 'package c;' 'class Word { static final String WORD = "one"; }'
  put $shared 'package w;' 'public class Words { public static final String WORD = "one"; }'
  copy_sibling
  put_module first first
  put_module second second
}

small_node_client() {
  export_driver node
  own=repo/nodejs/src/word.ts shared=repo/first/index.js manifest=repo/nodejs/package.json
  put drivers/node/src/calls.js "require('rocketmq-client-nodejs');"
  put drivers/node/src/main.js "require('fs').writeFileSync(process.env.ANSWER, require('rocketmq-client-nodejs').answer);"
  put $manifest '{"name": "rocketmq-client-nodejs", "main": "dist/index.js", "files": ["dist"], "scripts": {"tsc": "tsc"},' \
    '"dependencies": {"words": "file:../first"}, "devDependencies": {"typescript": "5.9.3"}}'
  put repo/nodejs/tsconfig.json '{"compilerOptions": {"outDir": "dist", "lib": ["es5"], "skipLibCheck": true}, "include": ["src"]}'
  put repo/nodejs/src/index.ts "import { Word } from './word';" "import { word } from 'words';" \
    "export const answer = Word.Value + '-' + word;"
  put $own 'export const enum Word { Value = "one" }'
  put repo/first/package.json '{"name": "words", "version": "1.0.0"}'
  put $shared 'exports.word = "one";'
  copy_sibling
}

small_python_client() {
  export_driver python
  own=repo/python/rocketmq/word.py shared=repo/first/words.py manifest=repo/python/pyproject.toml
  put drivers/python/src/main.py 'import os, rocketmq' 'from importlib.metadata import version' \
    'if __name__ == "__main__":' '    open(os.environ["ANSWER"], "w").write(rocketmq.answer)'
  put $manifest '[project]' 'name = "rocketmq-python-client"' 'version = "1"' \
    "dependencies = ['words @ file://$PWD/repo/first']"
  put repo/python/rocketmq/__init__.py 'import words' 'from .word import word' 'answer = word + "-" + words.word'
  put $own 'word = "one"'
  put repo/first/pyproject.toml '[project]' 'name = "words"' 'version = "1"'
  put $shared 'word = "one"'
  copy_sibling
}

copy_sibling() {
  cp -r repo/first repo/second
  sed -i 's/"one"/"other"/' "${shared/first/second}"
}
