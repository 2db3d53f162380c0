import os

import pytest

from tests.guards.samples import edit, rule, run


@pytest.mark.parametrize(
    ("package", "line"),
    [
        ("left-pad", "npm i -D a left-pad@1"),
        ("left-pad", "pnpm --filter web add pad@npm:left-pad"),
        ("left-pad", "yarn workspace web add left-pad"),
        ("@mui/*", "bun add @mui/material"),
        ("stripe", "npm install @stripe/stripe-js"),
        ("vue", "npm create vue@latest"),
        ("prisma", "npx -y prisma init"),
        ("Flask_Login", ".venv/bin/python -m pip install -U 'flask-login[x] >= 1'"),
        ("redis", "uv pip install redis==5"),
        ("redis", "uv run --with redis app.py"),
        ("redis", "poetry add --group dev redis"),
        ("redis", "pip install git+https://example.com/redis/redis-py.git"),
        ("redis", "sudo apt-get -y install redis"),
        ("redis", "pacman -Syu redis"),
        ("tokio", "cargo add tokio -F full"),
        ("gin", "go get -u github.com/gin-gonic/gin@v1"),
        ("entgo.io/ent", "go run -mod=mod entgo.io/ent/cmd/ent new Account"),
        ("devise", "bundle add devise"),
        ("laravel/cashier", "composer require laravel/cashier:^15"),
        ("Dapper", "dotnet add Api.csproj package Dapper"),
        ("dio", "flutter pub add dio"),
        ("redis", "echo redis >> requirements.txt"),
        ("redis", "python -c 'import redis'"),
    ],
)
def test_an_install_hits_a_package(package, line):
    assert len(run(line, rule(packages=[package]))) == 1


@pytest.mark.parametrize(
    "line",
    [
        "npm uninstall redis",
        "npm view redis",
        "npm install",
        "npm i redis-mock ioredis @types/redis",
        "npm run add redis",
        "pip install -r redis ./redis",
        "cargo add bb8 --features redis",
        "go get github.com/redis/go-redis@none",
        "go run redis.go",
        "pacman -R redis",
        "echo pip install redis",
        "sed -i /redis/d requirements.txt",
    ],
)
def test_other_package_commands_pass(line):
    assert run(line, rule(packages=["redis"])) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("package", "path", "added"),
    [
        ("vue", "package.json", '    "vue": "^3.4.0",'),
        ("vue", "package.json", '{"dependencies":{"a":"1","vue":"latest"}}'),
        ("redis", "requirements/dev.txt", "\ufeffredis>=5  # cache\nflask"),
        ("redis", "pyproject.toml", 'dependencies = ["a[b]", "redis>=5"]'),
        ("redis", "pyproject.toml", '[tool.poetry.dependencies]\nredis = "^5"'),
        ("tokio", "Cargo.toml", 'tokio = { version = "1" }'),
        ("tokio", "Cargo.toml", "[dependencies.tokio]"),
        ("gorm.io/gorm", "go.mod", "\tgorm.io/gorm v1.25.0"),
        ("devise", "Gemfile", "gem 'devise'"),
        ("lombok", "pom.xml", "<artifactId>lombok</artifactId>"),
        ("okhttp", "build.gradle.kts", 'implementation("com.squareup.okhttp3:okhttp:4.0")'),
        ("Dapper", "Api.csproj", '<PackageReference Include="Dapper" Version="2" />'),
        ("Alamofire", "Package.swift", '.package(url: "https://example.com/a/Alamofire.git")'),
        ("dio", "pubspec.yaml", "  dio: ^5.0.0"),
        ("redis", "Dockerfile", "RUN true && \\\n  pip install redis"),
        ("redis", "a.py", "import os, redis.asyncio as r"),
        ("redis", "a.py", "def f():\n    from redis import (\n Redis)"),
        ("scikit-learn", "a.py", "from sklearn.svm import SVC"),
        ("google-cloud-storage", "a.py", "from google.cloud import storage"),
        ("lodash", "a.ts", "import {\n  map,\n} from 'lodash/fp'"),
        ("lodash", "a.js", 'const _ = require("lodash")'),
        ("gin", "a.go", 'import (\n\t"fmt"\n\tg "github.com/gin-gonic/gin"\n)'),
        ("serde-json", "a.rs", "use serde_json::Value;"),
        ("ureq", "a.rs", "let page = ureq::get(url).call()?;"),
        ("hibernate", "A.java", "import org.hibernate.Session;"),
        ("UIKit", "A.swift", "import UIKit"),
        ("boost", "a.cpp", "#include <boost/asio.hpp>"),
        ("sidekiq", "a.rb", "require 'sidekiq/web'"),
    ],
)
def test_manifests_and_imports_hit_a_package(package, path, added, newline):
    added = added.replace("\n", newline) + newline
    assert edit(path, added, rule(packages=[package])) == [f"{package} in {path}"]
    assert edit(path, added + "\nx", rule(packages=[package]), removed=added) == []


@pytest.mark.parametrize(
    ("path", "added"),
    [
        ("package.json", '"scripts": {"redis": "docker compose up"}, "keywords": ["redis"]'),
        ("pyproject.toml", 'name = "redis"\nkeywords = ["redis"]\n[tool.x]\nskip = ["redis"]'),
        ("requirements.txt", "# redis\nfakeredis"),
        ("a.py", "from . import redis\nfrom app.redis import x\nfrom app import redis"),
        ("a.py", '"""Once:\nimport redis\n"""\n# import redis\nprint("import redis")'),
        ("a.ts", "import x from './redis'\n// import y from 'redis'\nimport z from '@/redis'"),
        ("a.go", 'return "redis"'),
        ("README.md", "pip install redis\nimport redis"),
    ],
)
def test_a_mention_is_not_a_dependency(path, added):
    assert edit(path, added, rule(packages=["redis"])) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rewriting_a_file_adds_only_its_new_lines(tmp_path, encoding):
    (tmp_path / "a.py").write_text("import redis\nx = 1\n", encoding=encoding)
    os.mkfifo(tmp_path / "pipe.py")
    guard = rule(packages=["redis"], terms=["Redis()"])
    assert edit("a.py", "import redis\nx = 2\n", guard, root=tmp_path) == []
    assert edit("a.py", "import redis\nx = Redis()\n", guard, root=tmp_path) == ["Redis() in a.py"]
    assert edit("pipe.py", "import redis\n", guard, root=tmp_path) == ["redis in pipe.py"]
