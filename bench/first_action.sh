# A `stdio:` bot that plays its first legal action, after sleeping for $1 seconds if that is given.
while read -r turn; do
  [ -z "$1" ] || sleep "$1"
  legal=${turn#*\"legal\":[\"}
  echo "${legal%%\"*}"
done
