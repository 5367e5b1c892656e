package shell

import "testing"

func TestWhatOverwritesOrSkipsHooksIsDestructive(t *testing.T) {
	for command, want := range map[string]bool{
		"cp a.conf b.conf": true, "cp -n a.conf b.conf": false, "ln -sf a b": true, "ln -s a b": false,
		"git checkout Makefile": true, "git checkout -b work": false, "LEFTHOOK=0 git commit -m x": true,
	} {
		if got := Steps(command)[0].Destructive; got != want {
			t.Errorf("%s: destructive is %v", command, got)
		}
	}
}

func TestOnlyAStepThatSetsSomethingUpPassesForHarmless(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"uv sync", "npm ci", "pip install -r requirements.txt", "go mod tidy", "dotnet restore", "pnpm --filter core build", "make", "npx prisma generate",
			"docker compose -f dev.yml up -d db", "docker run -d redis", "brew services start postgresql", "./scripts/start-db.sh", "createdb app",
			"rails db:migrate", "python manage.py migrate", "mkdir -p out", "chmod +x run.sh", "git submodule update --init", "gh auth login",
		},
		false: {
			"php artisan migrate:fresh", "npx sequelize db:migrate:undo:all", "python manage.py migrate app zero", "alembic downgrade base", "rails db:schema:load",
			"npm run dbResetAndStart", "./resetdb.sh", "make distclean install", `mongosh --eval "db.dropDatabase()"`, `psql -c "UPDATE users SET up = 1"`,
			"pg_restore -c -d app x.dump", "tar xf backup.tar", "tee app.db", "rsync -a src/ dst/", "rd /s /q out", "aws s3 rb s3://b", "crontab -r",
			"git restore .", "git push origin main", "gh pr merge 3", "svn revert -R .", "systemctl stop postgres", "helm rollback x", "./unknown",
		},
	} {
		for _, command := range commands {
			if s := Steps(command)[0]; (s.SetsUp && !s.Destructive) != want {
				t.Errorf("%s: %+v", command, s)
			}
		}
	}
}
