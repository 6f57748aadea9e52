-- | The story of a run, for a failure's message.
module Test.Spindle.Story (lastSteps, endMark) where

import Data.List (dropWhileEnd, intercalate, isPrefixOf)

-- | The label of a thread once its action has ended.
endMark :: String
endMark = "Test.Spindle has ended"

-- | Words the end of a file that the runtime has written: a step a line, with tabs between the fields.
lastSteps :: String -> [String]
lastSteps story = ["(" ++ show skipped ++ " earlier steps)" | skipped > 0] ++ drop skipped steps
  where
    steps = concatMap describe (takeWhile (notElem (show endMark)) (map (splitOn '\t') (lines story)))
    skipped = length steps - 60

describe :: [String] -> [String]
describe (thread : label : kind : objects : instead : places)
  | kind /= "made" = [unwords (filter (not . null) [who, preempted, operation, intercalate ", " named, source])]
  where
    who | thread == "0" = "a timer is"
        | otherwise = dropWhileEnd (== ' ') ("thread " ++ thread ++ " " ++ if label == show "" then "" else label) ++ ":"
    preempted | instead == "0" = ""
              | kind == "step" = "PREEMPTED"
              | otherwise = "PREEMPTED at"
    operation = if kind == "step" then "between two instructions" else kind
    named = filter (not . isPrefixOf "code ") (splitOn ',' objects)
    source = concat ["in " ++ place | place@('"' : _) <- places]
describe _ = []

splitOn :: Char -> String -> [String]
splitOn separator text = case break (== separator) text of
  (field, _ : rest) -> field : splitOn separator rest
  (field, []) -> [field]
