scriptencoding utf-8
if exists('b:current_syntax')
  finish
endif

" These lists are generated from the catalog.
let s:keywords = 'let\|param\|var\|fn\|template\|use\|as\|for\|in\|if\|else\|and\|or\|not\|is\|true\|false\|on\|expect\|report'
let s:kinds = 'load\|source\|buffer\|rack\|station\|combiner\|separator\|belt\|sensor\|gate\|sink\|resource\|shift\|breakdown\|tally\|node\|path\|zone\|vehicle\|object\|lamp\|camera\|stage\|body\|joint\|inlet\|outlet\|particle\|spring\|bend\|cloth\|force\|constraint\|rig\|walker\|crowd\|experiment'
let s:functions = 'abs\|min\|max\|clamp\|floor\|ceil\|round\|mod\|sqrt\|exp\|ln\|sin\|cos\|tan\|asin\|acos\|atan2\|lerp\|smoothstep\|hermite\|noise\|length\|distance\|normalize\|dot\|cross\|angle\|rotate\|has\|len\|sum\|mean\|sort\|unique\|concat\|flatten\|linspace\|text\|lookup\|steps\|table\|json\|error\|uniform\|exponential\|erlang\|normal\|triangular\|lognormal\|gamma\|weibull\|uniform_int\|chance\|choice\|draws\|box\|sphere\|ellipsoid\|cylinder\|capsule\|plane\|mesh\|loft\|stroke\|drawing\|polyline\|arc\|circle\|spline\|nurbs\|along\|closest\|below\|rect\|scatter\|rotation\|to_world\|keys\|rolling\|look_at\|copy\|limit\|child_of\|follow\|on_surface\|reach\|head\|wander\|seek\|flee\|moth_seek\|arrive\|pursue\|shadow\|follow_curve\|follow_surface\|avoid\|align\|cohere\|separate\|keep_distance\|at_time\|highest\|lowest\|average\|percentile\|share_within\|shelves\|trip_time\|any\|at\|every\|when'
let s:constants = 'pi\|unlimited\|Load\|previous\|trip\|slot\|stop\|server\|cause\|now\|load\|self\|total\|run\|world'
let s:types = 'Number\|Length\|Mass\|Time\|Angle\|LuminousFlux\|Area\|Volume\|Rate\|Speed\|Acceleration\|AngularSpeed\|Density\|MassFlow\|Force\|Stiffness\|Pressure\|Energy\|Power'
let s:units = 's\|sec\|secs\|second\|seconds\|min\|minute\|minutes\|h\|hr\|hrs\|hour\|hours\|ms\|millisecond\|milliseconds\|day\|days\|week\|weeks\|year\|years\|m\|metre\|metres\|meter\|meters\|mm\|millimetre\|millimetres\|millimeter\|millimeters\|cm\|centimetre\|centimetres\|centimeter\|centimeters\|km\|kilometre\|kilometres\|kilometer\|kilometers\|inch\|inches\|ft\|foot\|feet\|yd\|yard\|yards\|mi\|mile\|miles\|kg\|kilogram\|kilograms\|g\|gram\|grams\|t\|tonne\|tonnes\|lb\|lbs\|pound\|pounds\|deg\|°\|degree\|degrees\|rad\|radian\|radians\|rev\|revolution\|revolutions\|rpm\|Hz\|hertz\|N\|newton\|newtons\|kN\|kilonewton\|kilonewtons\|Pa\|pascal\|pascals\|kPa\|kilopascal\|kilopascals\|MPa\|megapascal\|megapascals\|J\|joule\|joules\|Wh\|kWh\|W\|watt\|watts\|kW\|kilowatt\|kilowatts\|L\|litre\|litres\|liter\|liters\|lm\|lumen\|lumens\|%\|percent\|mph\|fpm'

function! s:Words(group, words, after) abort
  execute 'syntax match' a:group '"\<\%(' . a:words . '\)\>' . a:after . '"'
endfunction

" Where two rules match at one place, the later one wins.
syntax case match
syntax match dioramaOperator "[-+*/^<>=±]\|!=\|\.\."
syntax match dioramaArrow "->"
call s:Words('dioramaConstant', s:constants, '')
call s:Words('dioramaType', s:types, '')
call s:Words('dioramaFunction', s:functions, '\ze(')
call s:Words('dioramaKind', s:kinds, '\ze\s\+\%(\%(' . s:keywords . '\)\>\)\@!\K')
call s:Words('dioramaKind', 'run\|world', '\ze\s*{')
call s:Words('dioramaKeyword', s:keywords, '')
call s:Words('dioramaBoolean', 'true\|false', '')
syntax match dioramaKeyword "\<as\>" nextgroup=dioramaUnit skipwhite
syntax match dioramaField "\<\K\k*\ze\s*:"
syntax match dioramaMember "\.\K\k*"
syntax match dioramaCloser "[])]" nextgroup=dioramaUnit skipwhite
syntax match dioramaNumber "\<\d[0-9_]*\%(\.\d[0-9_]*\)\=\%([eE][-+]\=\d[0-9_]*\)\=" nextgroup=dioramaUnit skipwhite
syntax match dioramaNumber "\<0x[0-9a-fA-F_]\+\|\<0b[01_]\+" nextgroup=dioramaUnit skipwhite
execute 'syntax match dioramaUnit contained "\*\@!\%([/*]\=\%(' . s:units . '\)\%(\k\|\s*[([:]\|\.\K\)\@!\%(\^-\=\d\+\)\=\)\+"'
syntax match dioramaEscape contained /\\["\\n]/
syntax region dioramaText start=/"/ skip=/\\./ end=/"\|$/ contains=dioramaEscape
syntax match dioramaComment "//.*" contains=@Spell
syntax match dioramaDoc "////\@!.*" contains=@Spell

highlight default link dioramaArrow Statement
highlight default link dioramaBoolean Boolean
highlight default link dioramaComment Comment
highlight default link dioramaConstant Constant
highlight default link dioramaDoc SpecialComment
highlight default link dioramaEscape SpecialChar
highlight default link dioramaField Identifier
highlight default link dioramaFunction Function
highlight default link dioramaKeyword Keyword
highlight default link dioramaKind Structure
highlight default link dioramaNumber Number
highlight default link dioramaOperator Operator
highlight default link dioramaText String
highlight default link dioramaType Type
highlight default link dioramaUnit Special

let b:current_syntax = 'diorama'
