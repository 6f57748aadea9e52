{-# LANGUAGE MagicHash, UnboxedTuples #-}
-- Every primop on arrays of pointers, against a list model: for small and large sizes, young
-- and old targets, and with fresh elements that only the array keeps alive.
import Control.Exception
import Control.Monad
import GHC.Exts
import GHC.IO (IO (..))
import System.Mem

type Element = Maybe Int

-- The operations that both families have, on mutable arrays m and frozen arrays f.
data Family m f = Family
  { new :: Int -> Element -> IO m
  , size :: m -> IO Int
  , get :: m -> Int -> IO Element
  , put :: m -> Int -> Element -> IO ()
  , cas :: m -> Int -> Element -> Element -> IO Bool
  , index :: f -> Int -> Element
  , copy :: f -> Int -> m -> Int -> Int -> IO ()
  , copyMutable :: m -> Int -> m -> Int -> Int -> IO ()
  , clone :: f -> Int -> Int -> f
  , cloneMutable :: m -> Int -> Int -> IO m
  , freeze :: m -> Int -> Int -> IO f
  , thaw :: f -> Int -> Int -> IO m
  , unsafeFreeze :: m -> IO f
  , unsafeThaw :: f -> IO m }

effect :: (State# RealWorld -> State# RealWorld) -> IO ()
effect f = IO (\s -> (# f s, () #))

data M = M (MutableArray# RealWorld Element)
data F = F (Array# Element)

ordinary :: Family M F
ordinary = Family
  { new = \(I# n) x -> m (newArray# n x)
  , size = \(M a) -> pure (I# (sizeofMutableArray# a))
  , get = \(M a) (I# i) -> IO (readArray# a i)
  , put = \(M a) (I# i) x -> effect (writeArray# a i x)
  , cas = \(M a) (I# i) x y -> IO (\s -> case casArray# a i x y s of (# t, r, _ #) -> (# t, I# r == 0 #))
  , index = \(F a) (I# i) -> case indexArray# a i of (# x #) -> x
  , copy = \(F a) (I# i) (M b) (I# j) (I# n) -> effect (copyArray# a i b j n)
  , copyMutable = \(M a) (I# i) (M b) (I# j) (I# n) -> effect (copyMutableArray# a i b j n)
  , clone = \(F a) (I# i) (I# n) -> F (cloneArray# a i n)
  , cloneMutable = \(M a) (I# i) (I# n) -> m (cloneMutableArray# a i n)
  , freeze = \(M a) (I# i) (I# n) -> f (freezeArray# a i n)
  , thaw = \(F a) (I# i) (I# n) -> m (thawArray# a i n)
  , unsafeFreeze = \(M a) -> f (unsafeFreezeArray# a)
  , unsafeThaw = \(F a) -> m (unsafeThawArray# a) }
  where m op = IO (\s -> case op s of (# t, a #) -> (# t, M a #))
        f op = IO (\s -> case op s of (# t, a #) -> (# t, F a #))

data SM = SM (SmallMutableArray# RealWorld Element)
data SF = SF (SmallArray# Element)

small :: Family SM SF
small = Family
  { new = \(I# n) x -> m (newSmallArray# n x)
  , size = \(SM a) -> IO (\s -> case getSizeofSmallMutableArray# a s of (# t, n #) -> (# t, I# n #))
  , get = \(SM a) (I# i) -> IO (readSmallArray# a i)
  , put = \(SM a) (I# i) x -> effect (writeSmallArray# a i x)
  , cas = \(SM a) (I# i) x y -> IO (\s -> case casSmallArray# a i x y s of (# t, r, _ #) -> (# t, I# r == 0 #))
  , index = \(SF a) (I# i) -> case indexSmallArray# a i of (# x #) -> x
  , copy = \(SF a) (I# i) (SM b) (I# j) (I# n) -> effect (copySmallArray# a i b j n)
  , copyMutable = \(SM a) (I# i) (SM b) (I# j) (I# n) -> effect (copySmallMutableArray# a i b j n)
  , clone = \(SF a) (I# i) (I# n) -> SF (cloneSmallArray# a i n)
  , cloneMutable = \(SM a) (I# i) (I# n) -> m (cloneSmallMutableArray# a i n)
  , freeze = \(SM a) (I# i) (I# n) -> f (freezeSmallArray# a i n)
  , thaw = \(SF a) (I# i) (I# n) -> m (thawSmallArray# a i n)
  , unsafeFreeze = \(SM a) -> f (unsafeFreezeSmallArray# a)
  , unsafeThaw = \(SF a) -> m (unsafeThawSmallArray# a) }
  where m op = IO (\s -> case op s of (# t, a #) -> (# t, SM a #))
        f op = IO (\s -> case op s of (# t, a #) -> (# t, SF a #))

{-# NOINLINE fresh #-}
fresh :: Int -> IO Element
fresh k = evaluate (Just $! k)

-- Collects, and then writes over where the young objects were.
churn :: IO ()
churn = replicateM_ 2 (performMinorGC >> mapM_ fresh [-300 .. -100])

-- An operation gets a way to age an array and a size. It returns an array and what that holds.
type Operation m = (IO () -> Int -> IO (m, [Int]))

filled :: Family m f -> Int -> Int -> IO m
filled a base n = do
  m <- new a n Nothing
  m <$ forM_ [0 .. n - 1] (\i -> fresh (base + i) >>= put a m i)

operations :: Family m f -> [(String, Operation m)]
operations a =
  [ ("new", \age n -> fresh 777 >>= new a n >>= \m -> (m, replicate n 777) <$ age)
  , ("write", \age n -> do
      m <- target n <* age
      forM_ (edges n) (\i -> fresh (-i) >>= put a m i)
      pure (m, edited n))
  , ("cas", \age n -> do
      m <- target n <* age
      forM_ (edges n) $ \i -> do
        stranger <- fresh 5000
        wrong <- cas a m i stranger Nothing
        swapped <- join (cas a m i <$> get a m i <*> fresh (-i))
        when (wrong || not swapped) (fail "cas")
      pure (m, edited n))
  , ("copy", \age n -> do
      m <- target n <* age
      source <- filled a 90000 n >>= unsafeFreeze a
      copy a source 0 m (from n) (count n)
      pure (m, spliced n (from n) [90000 ..]))
  , ("copyMutable", \age n -> do
      m <- target n <* age
      source <- filled a 90000 n
      copyMutable a source 0 m (from n) (count n)
      pure (m, spliced n (from n) [90000 ..]))
  , ("overlap up", \age n -> do
      m <- target n <* age
      forM_ (edges n) (\i -> fresh (-i) >>= put a m i)
      copyMutable a m 0 m (from n) (count n)
      pure (m, splice (edited n) (from n) (take (count n) (edited n))))
  , ("overlap down", \age n -> do
      m <- target n <* age
      forM_ (edges n) (\i -> fresh (-i) >>= put a m i)
      copyMutable a m (from n) m 0 (count n)
      pure (m, splice (edited n) 0 (slice n (edited n))))
  , ("clone", sliced (\m i k -> unsafeFreeze a m >>= \f -> evaluate (clone a f i k) >>= unsafeThaw a))
  , ("cloneMutable", sliced (cloneMutable a))
  , ("freeze", sliced (\m i k -> freeze a m i k <* churn >>= unsafeThaw a))
  , ("thaw", sliced (\m i k -> unsafeFreeze a m >>= \f -> thaw a f i k))
  , ("write, then unsafeFreeze", \age n -> do
      m <- target n <* age
      forM_ (edges n) (\i -> fresh (-i) >>= put a m i)
      f <- unsafeFreeze a m <* churn
      when (map (index a f) [0 .. n - 1] /= map Just (edited n)) (fail "index")
      pure (m, edited n))
  , ("unsafeThaw, then write", \age n -> do
      m <- target n >>= unsafeFreeze a >>= \f -> age >> unsafeThaw a f >>= unsafeFreeze a >>= unsafeThaw a
      churn
      forM_ (edges n) (\i -> fresh (-i) >>= put a m i)
      pure (m, edited n)) ]
  where
    target = filled a 1000
    model n = take n [1000 ..]
    edges n = [i | i <- [0, 127, 128, n `quot` 2, n - 1], 0 <= i, i < n] -- a card is 128 elements
    edited n = [if i `elem` edges n then -i else 1000 + i | i <- [0 .. n - 1]]
    from n = n `quot` 3
    count n = n - from n
    slice n = take (count n) . drop (from n)
    splice xs at ys = take at xs ++ ys ++ drop (at + length ys) xs
    spliced n at = splice (model n) at . take (count n)
    sliced op age n = do
      m <- target n <* age
      part <- op m (from n) (count n)
      pure (part, slice n (model n))

resizes :: [(String, Operation SM)]
resizes =
  [ ("shrink", \age n -> do
      m@(SM a) <- filled small 1000 n <* age
      case n `quot` 2 of I# k -> effect (shrinkSmallMutableArray# a k)
      pure (m, take (n `quot` 2) [1000 ..]))
  , ("resize", \age n -> do
      SM a <- filled small 1000 n <* age
      x <- fresh 777
      m <- case n + 9 of I# k -> IO (\s -> case resizeSmallMutableArray# a k x s of (# t, b #) -> (# t, SM b #))
      pure (m, take n [1000 ..] ++ replicate 9 777)) ]

{-# NOINLINE check #-}
check :: String -> Family m f -> (String, Operation m) -> IO ()
check family a (name, operation) = do
  failures <- forM [(n, old) | n <- [0, 1, 5, 129, 450, 1500], old <- [False, True]] $ \(n, old) -> do
    (m, want) <- operation (when old (performMajorGC >> performMajorGC)) n
    let holds = size a m >>= \k -> (== map Just want) <$> mapM (get a m) [0 .. k - 1]
    ok <- (&&) <$> (churn >> holds) <*> (performMajorGC >> holds)
    pure [(n, old) | not ok]
  putStrLn (unwords [family, name ++ ":", if all null failures then "ok" else show (concat failures)])

data Nested = Nested (MutableArrayArray# RealWorld)

-- ArrayArray# has primops of its own. A new one holds itself; ours hold byte arrays, known by size.
nested :: Int -> IO Bool
nested n@(I# n#) = do
  let make = IO (\s -> case newArrayArray# n# s of (# t, a #) -> (# t, Nested a #))
      fill (Nested a) = forM_ [0 .. n - 1] $ \(I# i) -> effect $ \s ->
        case newByteArray# (remInt# i 50#) s of (# t, b #) -> writeMutableByteArrayArray# a i b t
      holds (Nested a) = fmap (== map (`rem` 50) [0 .. n - 1]) $ forM [0 .. n - 1] $ \(I# i) -> IO $ \s ->
        case readByteArrayArray# a i s of (# t, b #) -> (# t, I# (sizeofByteArray# b) #)
  [x@(Nested a), y@(Nested b)] <- replicateM 2 make
  performMajorGC >> performMajorGC
  self <- IO (\s -> case readMutableArrayArrayArray# a 0# s of (# t, c #) -> (# t, isTrue# (sameMutableArrayArray# a c) #))
  make >>= \z@(Nested c) -> fill z >> effect (copyMutableArrayArray# c 0# a 0# n#)
  make >>= \z@(Nested c) -> fill z >> effect (\s -> case unsafeFreezeArrayArray# c s of (# t, f #) -> copyArrayArray# f 0# b 0# n# t)
  churn
  and . (self :) <$> mapM holds [x, y]

main :: IO ()
main = do
  mapM_ (check "Array" ordinary) (operations ordinary)
  mapM_ (check "SmallArray" small) (operations small ++ resizes)
  mapM nested [1, 129, 1500] >>= print
  -- Larger than a nursery, with one young element far in.
  let n = 200000
  m <- fresh 1 >>= new ordinary n
  performMajorGC >> fresh 4242 >>= put ordinary m (n - 1) >> churn
  mapM (get ordinary m) [0, n - 1] >>= print
